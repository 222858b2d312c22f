//go:build cgo

package testplan

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"iter"
	"path"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Code is this package's source, by which remembered results that have its commands are keyed.
//
//go:embed *.go
var Code embed.FS

const (
	// maxSettings is the size of the largest file of settings that is read.
	maxSettings = 256 << 10
	// maxOperands bounds the files that one command names.
	maxOperands = 200
)

// A project reads the settings of one snapshot.
type project struct {
	files  parsed.Files
	cached map[reading]any
	// typescript is the grammar for scripts of settings. Only a Node project has one, so that no other links it.
	typescript func() unsafe.Pointer
}

// A reading is a cache key: a file, and the type that it was parsed into.
type reading struct {
	path string
	as   reflect.Type
}

func newProject(files parsed.Files) project { return project{files: files, cached: map[reading]any{}} }

// existing returns the path of the first of some files that a folder has, or "".
func (p project) existing(folder string, names ...string) string {
	for _, name := range names {
		if file, ok := p.files.File(path.Join(folder, name)); ok {
			return file.Path
		}
	}
	return ""
}

// text returns a file's content, or nil if there is none.
func (p project) text(name string) []byte {
	file, ok := p.files.File(name)
	if !ok {
		return nil
	}
	return bytes.TrimPrefix(p.files.Text(file), []byte("\uFEFF"))
}

// parse returns read's result for a file, or the zero value if the file is missing or too large. It
// looks the file up even on a cache hit, because the lookup is what records the file as a dependency.
func parse[T any](p project, name string, read func(text []byte) T) T {
	file, exists := p.files.File(name)
	key := reading{name, reflect.TypeFor[T]()}
	value, known := p.cached[key].(T)
	if exists && !known && file.Size <= maxSettings {
		value = read(p.text(name))
		p.cached[key] = value
	}
	return value
}

// operand keeps a path from being taken for an option.
func operand(file string) string {
	if strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}

// CheckRunnable returns an error if a runner would not run a declaration. shape describes what the
// runner accepts as a test.
func CheckRunnable(test parsed.Site, shape string) error {
	switch {
	case !test.Test:
		return errors.New(shape)
	case test.Skipped != "":
		return fmt.Errorf("it is disabled by %s", test.Skipped)
	}
	return nil
}

// noCommand is the error for a test that does run, but not by any command that Needle can give for it alone.
func noCommand(format string, args ...any) error {
	return fmt.Errorf("%w: %s", parsed.ErrNoCommand, fmt.Sprintf(format, args...))
}

// others yields the declarations of a test's file, but for the test itself.
func others(test parsed.Site) iter.Seq[*outline.Decl] {
	return func(yield func(*outline.Decl) bool) {
		for i := range test.Unit.Outline.Decls {
			if d := &test.Unit.Outline.Decls[i]; d.Kind != outline.Module && d.Symbol() != test.Symbol() && !yield(d) {
				return
			}
		}
	}
}

// gather groups many files into few commands. of returns a file's base command and its operand, and
// finish adds operands to a base command.
func gather(paths []string, of func(file string) (claim.TestPlan, string, error), finish func(claim.TestPlan, []string) []string) (plans []claim.TestPlan) {
	var starts []claim.TestPlan
	operands := map[claim.PlanID][]string{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		start, name, err := of(file)
		if err != nil {
			continue
		}
		if operands[start.ID()] == nil {
			starts = append(starts, start)
		}
		operands[start.ID()] = append(operands[start.ID()], name)
	}
	for _, start := range starts {
		for names := range slices.Chunk(operands[start.ID()], maxOperands) {
			plans = append(plans, claim.TestPlan{Runner: start.Runner, Argv: finish(start, names), Cwd: start.Cwd})
		}
	}
	return plans
}

func appendOperands(start claim.TestPlan, names []string) []string {
	return slices.Concat(start.Argv, names)
}
