// Findings measures how often a finding comes back for another wording of its
// question, after an unrelated edit, among other findings about the same Go code.
//
//	go run ./benchmarks/findings [-others N] SAMPLE.json CLONE
//
// The other findings are made from the clone's doc comments. The clone itself is not changed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

type sample struct {
	Commit   string
	Findings []labelled
}

type labelled struct {
	Question, Reworded, Answer string
	// Words are the second asker's guesses at identifiers, if the sample has any.
	Words []string
	// Cites are written PATH:SYMBOL.
	Cites []string
}

func (l labelled) proposal() claim.Proposal {
	p := claim.Proposal{Subject: claim.Subject{Kind: claim.Behavior, Name: l.Question}, Answer: l.Answer}
	for _, cited := range l.Cites {
		path, symbol, _ := strings.Cut(cited, ":")
		p.Locations = append(p.Locations, claim.Citation{Path: path, Symbol: symbol})
	}
	return p
}

func main() {
	others := flag.Int("others", 200, "how many other findings to store")
	if flag.Parse(); flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: findings [-others N] SAMPLE.json CLONE")
		os.Exit(2)
	}
	if err := run(context.Background(), flag.Arg(0), flag.Arg(1), *others); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, file, clone string, others int) (err error) {
	var s sample
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "needle-findings")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	dir := filepath.Join(scratch, "repository")
	for _, args := range [][]string{{"clone", "-q", "--shared", "--no-checkout", clone, dir}, {"-C", dir, "checkout", "-q", s.Commit}} {
		if output, err := exec.CommandContext(ctx, "git", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, output)
		}
	}
	n, err := needle.Open(ctx, dir, &needle.Options{StateDir: filepath.Join(scratch, "state")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	return measure(ctx, n, s.Findings, others)
}

func measure(ctx context.Context, n *needle.Needle, findings []labelled, others int) error {
	if _, err := askAll(ctx, n, findings, false); err != nil { // so that no timing includes parsing
		return err
	}
	empty, err := askAll(ctx, n, findings, false)
	if err != nil {
		return err
	}
	documented, err := fromComments(n.Root(), findings)
	if err != nil {
		return err
	}
	for i := range others { // past the documented functions, they repeat
		other := documented[i%len(documented)]
		other.Question += strings.Repeat(fmt.Sprint(" ", i), min(1, i/len(documented))) // a repeated question would replace the first
		if err := keep(ctx, n, other); err != nil {
			return err
		}
	}
	before, err := askAll(ctx, n, findings, false)
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if err := keep(ctx, n, finding); err != nil {
			return err
		}
	}
	if err := editCitedFiles(n.Root(), findings); err != nil {
		return err
	}
	after, err := askAll(ctx, n, findings, false)
	if err != nil {
		return err
	}
	fmt.Printf("%d questions, %d other findings of which %d differ\n", len(findings), others, min(others, len(documented)))
	fmt.Printf("returned: %d, first: %d, as the answer: %d, in a median of %d bytes\n", after.returned, after.first, after.answered-after.misled, after.bytes)
	if slices.ContainsFunc(findings, func(l labelled) bool { return l.Words != nil }) {
		helped, err := askAll(ctx, n, findings, true)
		if err != nil {
			return err
		}
		fmt.Printf("with words, returned: %d, first: %d, as the answer: %d, and another as the answer: %d\n",
			helped.returned, helped.first, helped.answered-helped.misled, helped.misled)
	}
	fmt.Printf("another finding given as the answer: %d, and %d before the right one was stored\n", after.misled, before.misled)
	fmt.Printf("median time: %v with no findings, %v with the others\n", empty.time, before.time)
	for _, question := range after.missed {
		fmt.Println("missed:", question)
	}
	return nil
}

func keep(ctx context.Context, n *needle.Needle, finding labelled) error {
	result, err := n.Submit(ctx, finding.proposal())
	if err == nil && !result.Kept() {
		err = fmt.Errorf("%s: %s", finding.Question, result.Reason)
	}
	return err
}

type tally struct {
	returned, first, answered, misled int
	missed                            []string
	// bytes and time are medians.
	bytes int
	time  time.Duration
}

func askAll(ctx context.Context, n *needle.Needle, findings []labelled, withWords bool) (t tally, _ error) {
	var sizes []int
	var times []time.Duration
	for _, finding := range findings {
		need := needle.Ask(finding.Reworded)
		if withWords {
			need = need.Guessing(finding.Words...)
		}
		start := time.Now()
		result, err := n.Resolve(ctx, need)
		if err != nil {
			return t, err
		}
		sizes, times = append(sizes, len(result.View)), append(times, time.Since(start))
		place := slices.IndexFunc(result.Findings, func(f resolver.Finding) bool { return f.Answer == finding.Answer })
		if place < 0 {
			t.missed = append(t.missed, finding.Reworded)
		}
		answered := result.Resolution == resolver.Answered
		for counter, counts := range map[*int]bool{&t.returned: place >= 0, &t.first: place == 0, &t.answered: answered, &t.misled: answered && place < 0} {
			if counts {
				*counter++
			}
		}
	}
	slices.Sort(sizes)
	slices.Sort(times)
	t.bytes, t.time = sizes[len(sizes)/2], times[len(times)/2]
	return t, nil
}

// fromComments makes a finding of each function with a doc comment that the sample does not cite, in a fixed random order.
func fromComments(root string, sampled []labelled) (findings []labelled, _ error) {
	const leastWords, mostBytes = 4, 1000
	err := filepath.WalkDir(root, func(name string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		path := filepath.ToSlash(name[len(root)+1:])
		for _, decl := range file.Decls {
			f, ok := decl.(*ast.FuncDecl)
			if !ok || len(strings.Fields(f.Doc.Text())) < leastWords || len(f.Doc.Text()) > mostBytes {
				continue
			}
			cited := func(c string) bool { return strings.HasPrefix(c, path+":") && strings.HasSuffix(c, f.Name.Name) }
			if !slices.ContainsFunc(sampled, func(l labelled) bool { return slices.ContainsFunc(l.Cites, cited) }) {
				text := strings.Join(strings.Fields(f.Doc.Text()), " ")
				sentence, _, _ := strings.Cut(strings.TrimPrefix(text, f.Name.Name+" "), ". ")
				findings = append(findings, labelled{Question: "what code " + sentence, Answer: text, Cites: []string{path + ":" + f.Name.Name}})
			}
		}
		return nil
	})
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(findings), func(i, j int) { findings[i], findings[j] = findings[j], findings[i] })
	if err == nil && findings == nil {
		err = errors.New("the clone has no documented Go function")
	}
	return findings, err
}

// editCitedFiles moves every cited declaration down, and adds another to its file.
func editCitedFiles(root string, findings []labelled) error {
	for i, finding := range findings {
		name := filepath.Join(root, finding.proposal().Locations[0].Path)
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(name, fmt.Appendf(nil, "// An edit.\n\n%s\nfunc unrelated%d() {}\n", text, i), 0o600); err != nil {
			return err
		}
	}
	return nil
}
