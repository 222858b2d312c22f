//go:build cgo

package engine

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A project has the conventions that most languages share: each file is a module, and is always built.
type project struct {
	files parsed.Files
	world claim.World
}

func (project) Package(file string) string         { return file }
func (project) Builds(string, *outline.File) bool  { return true }
func (project) Enabled(_, _ string) bool           { return true }
func (project) Child(_, _ string) (string, bool)   { return "", false }
func (project) Prelude(_, _ string) (string, bool) { return "", false }

// text returns a manifest's content, and whether it exists.
func (p project) text(file string) ([]byte, bool) {
	found, ok := p.files.File(file)
	if !ok {
		return nil, false
	}
	return bytes.TrimPrefix(p.files.Text(found), []byte("\uFEFF")), true
}

// maxTOML is the size of the largest TOML manifest that is read. The decoder's time is quadratic in a table's keys.
const maxTOML = 256 << 10

// readTOML decodes a manifest, and reports whether it could.
func (p project) readTOML(file string, into any) bool {
	text, ok := p.text(file)
	return ok && len(text) <= maxTOML && toml.Unmarshal(text, into) == nil
}

// existing returns the first of some files that exists.
func (p project) existing(candidates ...string) (string, bool) {
	for _, candidate := range candidates {
		if file, ok := p.files.File(path.Clean(candidate)); ok {
			return file.Path, true
		}
	}
	return "", false
}

func inFolder(file, names string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool { return words.In(name, names) })
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// dotted names a module by its path. A file with one of some names stands for its folder.
func dotted(file, indexes string) string {
	name := strings.TrimSuffix(file, path.Ext(file))
	if words.In(stem(file), indexes) {
		name = path.Dir(file)
	}
	return strings.Trim(strings.ReplaceAll(name, "/", "."), ".")
}
