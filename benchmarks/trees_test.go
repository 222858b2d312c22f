package benchmarks

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/needle/needle"
)

// scratch holds the trees and the CLI, which are made once for all benchmarks.
var scratch string

var (
	keep = flag.String("trees", "", "keep the trees in this `folder`, for later runs to use again")
	wide = flag.Bool("wide", false, "also measure 100 and 150,000 files, which takes minutes and 3 GB")
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "needle-benchmarks"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// A tree is a committed copy of part of the Go distribution.
type tree struct {
	name, part string
	// symbol is declared once there, and has tests.
	symbol string
	// copies is how many more times the part is there, under vendor.
	copies int
	once   sync.Once
}

var (
	tiny  = &tree{name: "tiny", part: "src/archive", symbol: "zip.Writer.Flush"}
	small = &tree{name: "small", part: "src/crypto", symbol: "Conn.Handshake"}
	large = &tree{name: "large", part: ".", symbol: "Server.Serve"}
	huge  = &tree{name: "huge", part: ".", symbol: "Server.Serve", copies: 9}
)

func eachTree(b *testing.B, f func(*testing.B, *tree)) {
	trees := []*tree{small, large}
	if *wide {
		trees = []*tree{tiny, small, large, huge}
	}
	for _, t := range trees {
		b.Run(t.name, func(b *testing.B) { f(b, t) })
	}
}

// dir returns the tree's folder. Each also has a small program in fetcher/, whose flow is known.
func (t *tree) dir(b *testing.B) string {
	dir := filepath.Join(cmp.Or(*keep, scratch), t.name)
	t.once.Do(func() {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return
		}
		part := os.DirFS(filepath.Join(strings.TrimSpace(run(b, ".", "go", "env", "GOROOT")), t.part))
		require.NoError(b, os.CopyFS(dir, part))
		for i := range t.copies {
			require.NoError(b, os.CopyFS(filepath.Join(dir, "vendor", fmt.Sprint(i)), part))
		}
		archive, err := txtar.ParseFile("../testdata/fetcher.txtar")
		require.NoError(b, err)
		program, err := txtar.FS(archive)
		require.NoError(b, err)
		require.NoError(b, os.CopyFS(filepath.Join(dir, "fetcher"), program))
		// Files that are as young as git's index would be read again by every git status.
		time.Sleep(time.Second)
		run(b, dir, "git", "init", "--quiet")
		run(b, dir, "git", "add", "--all")
		run(b, dir, "git", "-c", "user.name=n", "-c", "user.email=n@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
			"commit", "--quiet", "--message=all")
	})
	return dir
}

func (t *tree) open(b *testing.B) *needle.Needle {
	n, err := needle.Open(b.Context(), t.dir(b), &needle.Options{StateDir: b.TempDir()})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, n.Close()) })
	return n
}

// cli returns the path of the command, built as a user would build it.
func cli(b *testing.B) string { return build(b, "../examples/needle") }

func build(b *testing.B, program string) string {
	path := filepath.Join(scratch, filepath.Base(program))
	if _, err := os.Stat(path); err != nil {
		run(b, ".", "go", "build", "-o", path, program)
	}
	return path
}

func run(b *testing.B, dir, program string, arguments ...string) string {
	command := exec.Command(program, arguments...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(b, err, string(output))
	return string(output)
}

// git returns the median time that a git command takes in the tree.
func (t *tree) git(b *testing.B, arguments ...string) time.Duration {
	dir := t.dir(b)
	times := make([]time.Duration, 15)
	for i := range times {
		start := time.Now()
		run(b, dir, "git", arguments...)
		times[i] = time.Since(start)
	}
	return median(times)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// timesFaster reports how many iterations fit in the time of a baseline.
func timesFaster(b *testing.B, baseline time.Duration, name string) {
	b.ReportMetric(float64(baseline)*float64(b.N)/float64(b.Elapsed()), "x-faster-than-"+name)
}
