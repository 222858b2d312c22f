package patchset

// OnStep has w call f at each point that a crash can fall after.
func (w *Worktree) OnStep(f func(name string)) { w.step = f }

// Verify says whether a checkout holds the base with a patch applied.
var Verify = (*Patch).verify

// Open reports whether an apply is still to be settled.
func (w *Worktree) Open() bool {
	j, err := w.loadJournal()
	return j != nil || err != nil
}
