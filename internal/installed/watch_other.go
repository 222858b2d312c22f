//go:build !linux

package installed

import "io/fs"

// A watcher vouches for nothing here, so each question walks its folder.
type watcher struct{}

func (*watcher) watch(walk func(add func(folder string))) bool {
	walk(func(string) {})
	return false
}

func (*watcher) disturbed() bool { return true }

func changed(fs.FileInfo) int64 { return 0 }
