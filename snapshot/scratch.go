package snapshot

// Scratch makes an empty, private run folder under runsDir, apart from any
// checkout. remove deletes it, and fails unless it is gone. If the process dies
// first, [RemoveAbandoned] does.
func Scratch(runsDir string) (dir string, remove func() error, err error) {
	run, err := newRunFolder(runsDir)
	if err != nil {
		return "", nil, err
	}
	return run.dir, run.remove, nil
}
