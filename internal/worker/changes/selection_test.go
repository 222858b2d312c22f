package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/worker/change"
)

// tenOf has more of something than a change has room for tests.
func tenOf(format string) (text string) {
	for i := range 10 {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func namesOf(tests []change.Test) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}

func TestWhatIsEditedChoosesTests(t *testing.T) {
	source := "package p\n" + tenOf("func F%[1]d() int { return %[1]d }\n")
	tests := `package p
import ("fmt"; "testing"; "github.com/stretchr/testify/suite")
type S struct{ suite.Suite }
func TestS(t *testing.T) { suite.Run(t, new(S)) }
func (s *S) TestB() { s.True(true) }
func ExampleF0() {
	fmt.Println(F0())
	// Output: 0
}
` + tenOf("func TestF%[1]d(t *testing.T) { F%[1]d() }\n")
	archive := "-- go.mod --\nmodule example.com/p\n-- p.go --\n" + source + "-- p_test.go --\n" + tests
	editedSource := strings.Replace(source, "return 9", "return 0", 1)
	editedTests := strings.Replace(tests, "{ F9() }", "{ F9(); F9() }", 1)

	for name, c := range map[string]struct{ path, content, want string }{
		"a function":          {"p.go", editedSource, "TestF9"},
		"an example's output": {"p_test.go", strings.Replace(editedTests, "Output: 0", "Output: 1", 1), "ExampleF0 TestF9"},
		"a suite's method":    {"p_test.go", strings.Replace(editedTests, "True(true)", "True(false)", 1), "TestS TestF9"},
	} {
		t.Run(name, func(t *testing.T) {
			model := changetest.New(t)
			n := needletest.Open(t, needletest.FromTxtar(t, archive).Dir, &needle.Options{Worker: model.Worker})
			prepared := model.Prepare(n, change.Request{}, map[string]string{c.path: c.content})
			want := strings.Fields(c.want)
			require.GreaterOrEqual(t, len(prepared.Tests), len(want))
			assert.ElementsMatch(t, want, namesOf(prepared.Tests)[:len(want)])
		})
	}

	t.Run("a build line, which bears on them all", func(t *testing.T) {
		model := changetest.New(t)
		n := needletest.Open(t, needletest.FromTxtar(t, archive).Dir, &needle.Options{Worker: model.Worker})
		prepared := model.Prepare(n, change.Request{}, map[string]string{"p.go": "//go:build !js\n\n" + editedSource})
		assert.Equal(t, []string{"go test ."}, namesOf(prepared.Tests)[8:])
		assert.Equal(t, 3, prepared.TestsLeftOut)
	})

	t.Run("a save meanwhile", func(t *testing.T) {
		repo, model := needletest.FromTxtar(t, archive), changetest.New(t)
		n := needletest.Open(t, repo.Dir, &needle.Options{Worker: model.Worker})
		steps := changetest.Writing(map[string]string{"p.go": editedSource})
		steps[1] = scripted.After(func() { repo.Write("p.go", source+"// saved\n") }, steps[1])
		model.Play(steps...)
		prepared, err := n.PrepareChange(t.Context(), change.Request{Task: "Edit F9.", Scopes: []string{"./"}})
		require.NoError(t, err)
		assert.Equal(t, []string{"TestF9"}, namesOf(prepared.Tests))
	})
}
