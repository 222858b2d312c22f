package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/snapshot/outline/treesitter"
	"github.com/needle/needle/worker/change"
)

const (
	first  = "type First struct {\n\tID int\n}\n"
	middle = "func A() int { return 1 }\nfunc B() int { return 1 }\nfunc C() int { return 1 }\n"
	last   = "type Last struct {\n\tName string\n}\nfunc Z() int { return 1 }\n"
	source = "package p\n" + first + middle + last
)

const project = `
-- go.mod --
module example.com/p
-- p_test.go --
package p
import "testing"
func TestA(t *testing.T) { A() }
func TestB(t *testing.T) { B() }
func TestC(t *testing.T) { C() }
func TestZ(t *testing.T) { Z() }
-- p.go --
` + source

func open(t *testing.T) (n *needle.Needle, model *changetest.Model, state string) {
	model, state = changetest.New(t), t.TempDir()
	return needletest.Open(t, needletest.FromTxtar(t, project).Dir, &needle.Options{Worker: model.Worker, StateDir: state}), model, state
}

// A change holds only a few tests, so those of other declarations could crowd out the ones that matter.
func TestOnlyTheTestsOfEditedDeclarationsAreHeld(t *testing.T) {
	n, model, _ := open(t)
	for name, text := range map[string]string{
		"a field that a later type has": strings.Replace(source, "\tID int\n", "\tID int\n\tName string\n", 1),
		"a type that is moved up":       "package p\n" + last + first + middle,
	} {
		text = strings.Replace(text, "Z() int { return 1 }", "Z() int { return 2 }", 1)
		var held []string
		for _, test := range model.Prepare(n, change.Request{}, map[string]string{"p.go": text}).Tests {
			held = append(held, test.Name)
		}
		assert.Equal(t, []string{"TestZ"}, held, name)
	}
}

func TestAFunctionThatLosesItsLastLineIsEdited(t *testing.T) {
	if treesitter.All() == nil {
		t.Skip("Python's parser needs cgo")
	}
	const kept = "def fill(items):\n    items.append(1)\n"
	repo := needletest.FromTxtar(t, "-- test_a.py --\nfrom a import fill\ndef test_fill():\n    fill([])\n-- a.py --\n"+kept+"    return items\n")
	model := changetest.New(t)
	n := needletest.Open(t, repo.Dir, &needle.Options{Worker: model.Worker, Languages: treesitter.All()})
	tests := model.Prepare(n, change.Request{}, map[string]string{"a.py": kept}).Tests
	require.Len(t, tests, 1)
	assert.Equal(t, "test_fill", tests[0].Name)
}

func TestAPatchIsNeverReused(t *testing.T) {
	n, model, _ := open(t)
	note := map[string]string{"NOTES.md": "A note.\n"}
	verified := model.Verified(n, note)
	asked := len(model.Requests())
	again := model.Prepare(n, change.Request{}, note)
	assert.Greater(t, len(model.Requests()), asked)
	assert.NotEqual(t, verified.ID, again.ID)
	assert.Equal(t, change.Prepared, again.State)
}

func TestAVerdictOnACorruptCheckoutDoesNotCount(t *testing.T) {
	n, model, state := open(t)
	c := model.Prepare(n, change.Request{}, map[string]string{"NOTES.md": "A note.\n"})
	model.Play(scripted.After(func() {
		copies, _ := filepath.Glob(filepath.Join(state, "runs", "*", "tree", "NOTES.md"))
		assert.NotEmpty(t, copies)
		for _, path := range copies {
			assert.NoError(t, os.WriteFile(path, []byte("Another note.\n"), 0o644))
		}
	}, changetest.Call("submit", "verdict", change.Verified)))
	_, err := n.VerifyChange(t.Context(), c.ID)
	require.ErrorContains(t, err, "NOTES.md")
	c, err = n.Change(t.Context(), c.ID)
	require.NoError(t, err)
	assert.NotEqual(t, change.Verified, c.State)
}
