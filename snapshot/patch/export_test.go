package patch

// OnStep has w call f at each point that a crash can fall after.
func (w *Worktree) OnStep(f func(name string)) { w.step = f }
