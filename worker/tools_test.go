package worker_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/worker"
)

// A player is a model that a function plays, with no provider.
type player func(call func(tool, arguments string) string) error

func (p player) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	return worker.Ask(ctx, p, task)
}

func (p player) Converse(ctx context.Context, c *worker.Conversation) error {
	c.Conceal("hidden-key")
	return p(func(tool, arguments string) string {
		reply, _ := c.Call(ctx, worker.Call{Tool: tool, Arguments: []byte(arguments)})
		return reply
	})
}

// editor is a role of another package's making.
func editor() worker.Role {
	type edit struct {
		Path    string
		Content *string
	}
	return worker.Role{Tools: func(s *worker.Session) []worker.Tool {
		return []worker.Tool{
			worker.NewTool("edit", "", "{}", func(_ context.Context, _ worker.Call, e edit) (string, error) {
				if s.Edited(e.Path, nil); e.Content != nil {
					s.Edited(e.Path, []byte(*e.Content))
				}
				return "", nil
			}),
			worker.NewTool("submit", "", "{}", func(context.Context, worker.Call, struct{}) (string, error) {
				s.Finish()
				return "", nil
			}),
		}
	}}
}

func snapshotOf(t *testing.T, repo *testrepo.Repo) *snapshot.Snapshot {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	return snap
}

func TestTheReadingTools(t *testing.T) {
	repo := testrepo.New(t, "-- a/one.go --\npackage a\n\ntype T struct{ N int }\n-- a/b/two.txt --\nword\n-- empty --\n")
	repo.Write(".env.production", "word")
	repo.Commit()
	repo.Write("windows.txt", "\uFEFFword\r\nlast word\r\n")
	repo.Write("many.txt", strings.Repeat("again\n", 300))
	repo.Write("wide.txt", strings.Repeat("é", 1<<20))
	repo.Write("binary", "word\x00")
	_, err := worker.Perform(t.Context(), player(func(call func(string, string) string) error {
		for _, c := range []struct{ tool, arguments, want string }{
			{"search", `{"pattern":"^word$"}`, `^a/b/two.txt:1: word\nwindows.txt:1: word$`},
			{"search", `{"pattern":"(?i)WORD","path":"a/"}`, `^a/b/two.txt:1: word$`},
			{"search", `{"pattern":"again"}`, `:10: again\n\(more in many.txt\)$`},
			{"search", `{"pattern":"again","path":"many.txt"}`, `:80: again\n\(there are more`},
			{"search", `{"pattern":"é"}`, `^wide.txt:1: é{100}…$`},
			{"search", `{"pattern":"f("}`, `^Failed: .*missing closing`},
			{"search", ``, `^Failed: give a pattern`},
			{"search", `[1]`, `^Failed: .*not one valid JSON object`},
			{"read", `{"path":"windows.txt"}`, `^1\tword\n2\tlast word\n$`},
			{"read", `{"path":"many.txt"}`, `200\tagain\n\(100 more lines\)$`},
			{"read", `{"path":"many.txt","start":299,"end":999}`, `^299\tagain\n300\tagain\n$`},
			{"read", `{"path":"many.txt","start_line":301}`, `^Failed: .*has 300 lines`},
			{"read", `{"path":"many.txt","start_line":"1"}`, `^Failed: "start_line" cannot be a JSON string`},
			{"read", `{"path":"empty"}`, `is empty`},
			{"read", `{"path":"binary"}`, `^Failed: binary is a binary file`},
			{"read", `{"path":".env.production"}`, `^Failed: .*credential file`},
			{"read", `{"path":"A\\b\\two.txt:1 "}`, `^1\tword\n$`},
			{"read", `{"path":"two.txt"}`, `^Failed: .*did you mean a/b/two.txt`},
			{"read", `{"path":"/"}`, `^Failed: the repository has no`},
			{"read", `{"path":"\u0068idden-key"}`, `has no file or folder "\[secret\]"`},
			{"outline", `{"path":"a"}`, `^b/\none.go$`},
			{"outline", `{"path":"a/one.go"}`, `^3-3 type T\n3-3 field T.N\n$`},
			{"outline", `{"path":"many.txt"}`, `has no outline`},
			{"edit", `{"path":"a/new.go","content":"package a\nfunc word() {}"}`, `^$`},
			{"edit", `{"path":"a/b/two.txt"}`, `^$`},
			{"read", `{"path":"a/b/two.txt"}`, `^Failed: .*no files at`},
			{"search", `{"pattern":"word","path":"a"}`, `^a/new.go:2: func word\(\) {}$`},
			{"outline", `{"path":"a/new.go"}`, `^2-2 function word`},
			{"shell", `{}`, `^Failed: there is no tool called "shell"`},
			{"submit", `{}`, `^$`},
			{"read", `{"path":"empty"}`, `^Failed: the conversation is over`},
		} {
			assert.Regexp(t, c.want, call(c.tool, c.arguments), c.arguments)
		}
		return nil
	}), public.Of(snapshotOf(t, repo)), editor(), &worker.Options{RunsDir: t.TempDir()})
	require.NoError(t, err)
}

func TestAnAnswerDoesNotOutweighAFailedCleanup(t *testing.T) {
	snap, options := snapshotOf(t, testrepo.New(t, "-- a --\n")), &worker.Options{RunsDir: t.TempDir()}
	for after, want := range map[error]claim.Cleanup{errors.New("hung up"): claim.CleanedUp, worker.ErrLeftBehind: claim.LeftBehind} {
		attempt, err := worker.Perform(t.Context(), player(func(call func(string, string) string) error {
			call("submit", "{}")
			return after
		}), public.Of(snap), editor(), options)
		assert.Equal(t, want, attempt.Cleanup)
		assert.Equal(t, want == claim.LeftBehind, err != nil, err)
	}
}

func TestNoModelIsAskedAboutASnapshotThatIsGone(t *testing.T) {
	repo, runs := testrepo.New(t, "-- a --\n"), t.TempDir()
	repo.Write("b", "before")
	snap := snapshotOf(t, repo)
	repo.Write("b", "after")
	_, err := worker.Perform(t.Context(), player(nil), public.Of(snap), editor(), &worker.Options{RunsDir: runs})
	require.ErrorIs(t, err, snapshot.ErrChanged)
	left, err := os.ReadDir(runs)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAModelsRepeatedKeyIsNotSilentlyDropped(t *testing.T) {
	task := worker.Task{Snapshot: public.Of(snapshotOf(t, testrepo.New(t, "-- a.go --\npackage a\n")))}
	model := player(func(call func(string, string) string) error {
		assert.Contains(t, call("submit", `{"flow": [{"path": "a.go", "line": 1}], "flow": []}`), `"flow" is given twice`)
		assert.Contains(t, call("submit", `{"hidden\u002dkey": 1}`), "[secret]")
		return nil
	})
	_, err := worker.Supervise(model, &worker.Options{RunsDir: t.TempDir()}).Run(t.Context(), task, nil)
	assert.ErrorContains(t, err, "without an answer")
}
