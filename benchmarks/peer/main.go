//go:build linux

// Peer times whole needle commands on a copy of a repository, beside git grep and CodeGraph in the same run.
//
//	go run ./benchmarks/peer -symbol NAME -question TEXT -edit FILE DIR
//
// It runs the needle and codegraph programs on PATH. Without codegraph, it says so and leaves that column out.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	symbol := flag.String("symbol", "", "a symbol, as the source spells it")
	question := flag.String("question", "", "a question in plain words")
	edit := flag.String("edit", "", "a `file` that uses the symbol, to which blank lines are added")
	flag.Parse()
	if flag.NArg() != 1 || *symbol == "" || *question == "" || *edit == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := compare(flag.Arg(0), *symbol, *question, *edit); err != nil {
		fmt.Fprintln(os.Stderr, "peer:", err)
		os.Exit(1)
	}
}

// A cost is the wall time and the peak memory of some commands.
type cost struct {
	time      time.Duration
	megabytes int64
}

func (c cost) plus(more cost) cost { return cost{c.time + more.time, max(c.megabytes, more.megabytes)} }

func (c cost) String() string { return fmt.Sprintf("%d ms, %d MB", c.time.Milliseconds(), c.megabytes) }

// A bench runs commands in a clone. After the first error it runs none.
type bench struct {
	dir string
	err error
}

func (b *bench) run(argv ...string) cost {
	if b.err != nil {
		return cost{}
	}
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env = b.dir, append(os.Environ(), "DO_NOT_TRACK=1", "CODEGRAPH_NO_DAEMON=1")
	// Nothing that is timed can reach a network.
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}}
	start := time.Now()
	output, err := command.CombinedOutput()
	took := time.Since(start)
	if err != nil {
		b.err = fmt.Errorf("%s: %w: %.400s", strings.Join(argv, " "), err, output)
		return cost{}
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	return cost{took, int64(usage.Maxrss) >> 10} //nolint:unconvert // it has 32 bits on some machines
}

// misspell changes the first use of a symbol in a file, and so the declaration that it is in.
func (b *bench) misspell(file, symbol string) {
	if b.err != nil {
		return
	}
	path := filepath.Join(b.dir, file)
	text, err := os.ReadFile(path)
	b.err = cmp.Or(err, os.WriteFile(path, []byte(strings.Replace(string(text), symbol, symbol+"2", 1)), 0o600))
}

// median is of five runs, or of three that are slow.
func median(measure func() cost) cost {
	costs := []cost{measure(), measure(), measure()}
	if costs[0].time < 2*time.Second {
		costs = append(costs, measure(), measure())
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(a.time - b.time) })
	return costs[len(costs)/2]
}

func compare(repository, symbol, question, edit string) error {
	scratch, err := os.MkdirTemp("", "needle-peer")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	ours, theirs := &bench{dir: "."}, &bench{dir: "."}
	for i, b := range []*bench{ours, theirs} {
		clone := filepath.Join(scratch, fmt.Sprint("clone", i))
		b.run("git", "clone", "--quiet", "--shared", repository, clone)
		b.dir = clone
	}
	if _, theirs.err = exec.LookPath("codegraph"); theirs.err != nil {
		fmt.Println("CodeGraph is skipped, since it is not on PATH")
	}
	installed := theirs.err == nil
	time.Sleep(3 * time.Second) // a file that was written just now is not trusted to be unchanged
	needle := func(state string, argv ...string) func() cost {
		return func() cost {
			return ours.run(append([]string{"needle", "--state", filepath.Join(scratch, state)}, argv...)...)
		}
	}
	peer := func(argv ...string) func() cost {
		return func() cost { return theirs.run(append([]string{"codegraph"}, argv...)...) }
	}
	edited := func(b *bench, measure func() cost) func() cost {
		return func() cost { b.run("sh", "-c", `echo >>"$0"`, edit); return measure() }
	}
	synced := func(measure func() cost) func() cost {
		return edited(theirs, func() cost { return peer("sync")().plus(measure()) })
	}
	grep := median(func() cost { return ours.run("git", "grep", "-nF", symbol) })
	if ours.err != nil {
		return fmt.Errorf("the symbol must be as the source spells it: %w", ours.err)
	}
	fmt.Printf("git grep: %v\n\n| Operation | Needle | Times `git grep` | CodeGraph | Times faster |\n|---|---|---|---|---|\n", grep)
	row := func(name string, mine, other cost) {
		if ours.err != nil {
			return
		}
		fmt.Printf("| %s | %v | %.1f | ", name, mine, float64(mine.time)/float64(grep.time))
		if installed {
			fmt.Printf("%v | %.1f |\n", other, float64(other.time)/float64(mine.time))
		} else {
			fmt.Println("| |")
		}
	}
	index, query, callers, explore := peer("init")(), peer("query", symbol), peer("callers", symbol), peer("explore", question)
	row("First `ask` ever", needle("asked", "ask", question)(), index.plus(explore()))
	row("A later `ask`", median(needle("asked", "ask", question)), median(explore))
	row("First `locate` ever", needle("named", "locate", symbol)(), index.plus(query()))
	row("Its hit", median(needle("named", "locate", symbol)), median(query))
	row("Its hit, after an edit", median(edited(ours, needle("named", "locate", symbol))), median(synced(query)))
	row("First `uses`", needle("named", "uses", symbol)(), index.plus(callers()))
	row("A later `uses`", median(needle("named", "uses", symbol)), median(callers))
	row("`uses`, after an edit", median(edited(ours, needle("named", "uses", symbol))), median(synced(callers)))
	row("First `tests`", needle("named", "tests", symbol)(), index.plus(callers()))
	row("`tests`, after an edit", median(edited(ours, needle("named", "tests", symbol))), median(synced(callers)))
	ours.misspell(edit, symbol)
	theirs.misspell(edit, symbol)
	affected := peer("affected", edit)
	row("First `affected`, after a change to one function", needle("named", "affected")(), synced(affected)())
	row("`affected`, after another edit", median(edited(ours, needle("named", "affected"))), median(synced(affected)))
	if !installed {
		return ours.err
	}
	return errors.Join(ours.err, theirs.err)
}
