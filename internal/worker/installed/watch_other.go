//go:build !linux

package installed

import "io/fs"

// There is no watching on this system, so each call walks its folder.
type watcher struct{}

func (*watcher) watch(walk func(add func(folder string))) bool {
	walk(func(string) {})
	return false
}

func (*watcher) sawChange() bool { return true }

func changed(fs.FileInfo) int64 { return 0 }
