package installed

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFolderThatVanishesDuringAnInstallDoesNotEndWatching(t *testing.T) {
	var w watcher
	dir := t.TempDir()
	assert.False(t, w.watch(func(add func(string)) { add(filepath.Join(dir, "gone")) }))
	assert.True(t, w.watch(func(add func(string)) { add(dir) }))
	assert.False(t, w.sawChange())
}
