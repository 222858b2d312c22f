package permit_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/needletest/testrepo"
)

func newPolicy(t *testing.T) permit.Policy {
	repo := testrepo.Plain(t, "-- a --\n-- src/b --\n-- x/y_test.go --\n")
	require.NoError(t, os.Symlink(t.TempDir(), repo.Path("away")))
	require.NoError(t, os.Symlink("..", repo.Path("src/up")))
	return permit.Policy{Dir: repo.Dir, Tests: []claim.TestPlan{
		{Runner: "go", Argv: []string{"go", "test", "./x", "-run", "^TestY$"}, Cwd: "."},
		{Runner: "cargo", Argv: []string{"cargo", "test", "--lib", "--", "--exact", "a::b"}, Cwd: "src"},
	}}
}

func TestClasses(t *testing.T) {
	policy := newPolicy(t)
	for class, lines := range map[approval.Class][]string{
		approval.Inspection: {
			`rg 'a|b' src`, `rg "a > b; c && d" -g '*.go'`, `rg -n -C2 /etc/hosts`, `rg -e ../x src`, `rg curl`, `rg -- --pre src`,
			`/bin/bash -lc "rg -n 'x y' src"`, `grep -rnE 'a{2}' .`, `cat a src/b`, `cat src/../a`, `cat src/up/a`, "cat " + policy.Dir + "/a",
			`head -5 a`, `tail -n 3 a`, `sed -n '1,20p' a`, `ls -la`, `find . -name '*.go' -not -path './x/*'`, `wc -l a # a note`,
			`git status --short`, `git --no-pager log -3 --oneline -- a`, `git diff HEAD~1..HEAD`, `git blame -L 1,2 a`, "cat a\r\n",
		},
		approval.Test: {`go test ./x -run ^TestY$`, `bash -lc 'go test ./x -run ^TestY$'`, `sh -c "go test ./x -run '^TestY$'"`, `go  "test" ./x -run \^TestY\$`},
		approval.Unrecognized: {
			`git branch -D x`, `git -c core.pager=x log`, `git diff --output=x`, `git diff --ext-diff`, `git grep -Ox y`, `git checkout .`,
			`find -delete`, `find . -exec rm '{}' ';'`, `find . -fprint x`, `find -L .`, `sed -i s/a/b/ a`, `sed -ni 1p a`, `sed -n '1w x' a`, `sed -n '1e id' a`,
			`rg --pre x y`, `rg --pre=x y`, `rg -nz y`, `rg -L y`, `grep -R y .`, `tail -f a`, `./cat a`, `/tmp/rg x`, `rm a`, `make`,
			`go test ./x -run ^TestY$ -exec x`, `go test -exec x ./x -run ^TestY$`, `go test ./x -run TestY`, `go test ./...`,
			`cargo test --lib -- --exact a::b`,
		},
		approval.Forbidden: {
			``, `cat a > b`, `cat < a`, `cat a 2>&1`, `a && b`, `a; b`, "ls\nls", `cat a | wc`, `ls &`, `! ls`, `(ls)`, `cat 'a`, "cat a\x00",
			`cat $(ls)`, "cat `ls`", `cat "$(ls)"`, `cat $HOME`, `cat <(ls)`, `cat ~/a`, `cat {a,b}`, `cat $'a'`, `cat *.go`, `cat a?`, `cat [a]`, `cat @(a)`,
			`X=1 go test ./x -run ^TestY$`, `env X=1 go test`, `export X=1`, `bash -c 'a && b'`, `bash -c "bash -c ls"`, `bash x.sh`, `bash -c ls x`,
			`cat ../x`, `cat src/../../x`, `cat /etc/hosts`, `cat away/x`, `cat src/up/../x`, `rg x ..`, `rg -e x ..`, `rg --files ..`, `find / -name x`,
			`cat " ` + `" ` + policy.Dir + `2/a`, `curl example.invalid`, `/usr/bin/wget x`, `git push`, "cat " + strings.Repeat("a ", 4096),
		},
	} {
		for _, line := range lines {
			request := policy.Classify(line, "")
			assert.Equal(t, class, request.Class, "%.80s: %s", line, request.Why)
			assert.Equal(t, class == approval.Inspection || class == approval.Test, request.Why == "", "%.80s", line)
		}
	}
}

func TestTheWorkingFolder(t *testing.T) {
	policy := newPolicy(t)
	for _, cwd := range []string{"src", "./src/", policy.Dir + "/src"} {
		assert.Equal(t, approval.Inspection, policy.Classify("cat ../a", cwd).Class, cwd)
		assert.Equal(t, approval.Unrecognized, policy.Classify("go test ./x -run ^TestY$", cwd).Class, cwd)
		assert.Equal(t, permit.ForTest(policy.Tests[1]).Payload, policy.Classify("test --lib -- --exact a::b", cwd).Payload, cwd)
	}
	for _, cwd := range []string{"..", "/", "away", "a", "missing"} {
		assert.Equal(t, approval.Forbidden, policy.Classify("ls", cwd).Class, cwd)
	}
}

func TestALineReadsBackAsItsArgv(t *testing.T) {
	policy := newPolicy(t)
	rapid.Check(t, func(t *rapid.T) {
		argv := append([]string{"tool"}, rapid.SliceOfN(rapid.StringMatching(`[ -~é]{0,8}`), 0, 4).Draw(t, "args")...)
		request := policy.Classify(approval.Payload{Argv: argv}.Line(), ".")
		require.Equal(t, argv, request.Argv, request.Why)
	})
}

// Whatever is not forbidden is one argv, which its own line gives again.
func FuzzClassify(f *testing.F) {
	for _, line := range []string{`bash -lc "rg -n 'a|b' src"`, `cat a\ b`, "go test ./x -run ^TestY$ # x", `a $'b' "c$d" <(e)`} {
		f.Add(line)
	}
	policy := permit.Policy{Dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, line string) {
		request := policy.Classify(line, ".")
		if request.Class == approval.Forbidden {
			require.NotEmpty(t, request.Why)
			return
		}
		require.NotEmpty(t, request.Argv)
		if again := policy.Classify(request.Line(), "."); again.Class != approval.Forbidden {
			require.Equal(t, request.Argv, again.Argv)
			require.Equal(t, request.Class, again.Class)
		}
	})
}
