package snapshot

import "slices"

// RefuseWatches makes the watches of some folders fail, as the kernel's limit
// cannot be reached without starving every other process of the user.
func (t *Tree) RefuseWatches(cause error, dirs ...string) {
	add := t.watcher.addWatch
	t.watcher.addWatch = func(fd int, path string, mask uint32) (int, error) {
		if slices.Contains(dirs, path) {
			return -1, cause
		}
		return add(fd, path, mask)
	}
}
