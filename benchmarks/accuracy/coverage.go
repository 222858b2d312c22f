package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/cover"
)

// findCoverage runs a clone's tests one by one. The arguments are Go's package patterns, or pytest's own.
func findCoverage(ctx context.Context, c clone, language string, arguments []string) (*coverage, error) {
	record, ok := map[string]func(context.Context, clone, string, []string) (*coverage, error){"go": coverGo, "python": coverPython}[language]
	if !ok {
		return nil, fmt.Errorf("coverage is recorded for go and python, not %q", language)
	}
	scratch, err := os.MkdirTemp("", "needle-accuracy-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	found, err := record(ctx, c, scratch, arguments)
	if err == nil && !slices.ContainsFunc(found.Functions, function.covered) {
		err = fmt.Errorf("no test ran any function of %s", c)
	}
	return found, err
}

func (f function) covered() bool { return len(f.Tests) > 0 }

func coverPython(ctx context.Context, c clone, scratch string, arguments []string) (*coverage, error) {
	files, err := c.files(ctx, "*.py")
	if err != nil {
		return nil, err
	}
	result := filepath.Join(scratch, "coverage.json")
	report, err := c.runScript(ctx, "pytest_coverage.py", files, func(script string) []string {
		return append([]string{"python3", script, result}, arguments...)
	})
	fmt.Fprintf(os.Stderr, "%s", report)
	if err != nil {
		return nil, err
	}
	var found coverage
	return &found, readJSON(result, &found)
}

type goPackage struct {
	Dir, ImportPath                    string
	GoFiles, TestGoFiles, XTestGoFiles []string
}

// A goCoverage gathers the coverage of the module at a clone's root.
type goCoverage struct {
	coverage
	clone   clone
	scratch string
	// bodies has the functions of each file, under the name that a profile gives it.
	bodies map[string][]goBody
}

type goBody struct{ function, firstLine, lastLine int }

func coverGo(ctx context.Context, c clone, scratch string, patterns []string) (*coverage, error) {
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	listed, err := c.run(ctx, nil, append([]string{"go", "list", "-json=Dir,ImportPath,GoFiles,TestGoFiles,XTestGoFiles"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	g := &goCoverage{clone: c, scratch: scratch, bodies: map[string][]goBody{}}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var pkg goPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
		if err := g.eachFunction(pkg, pkg.GoFiles, func(path string, file *token.File, decl *ast.FuncDecl) {
			profiled := pkg.ImportPath + "/" + filepath.Base(path)
			g.bodies[profiled] = append(g.bodies[profiled], goBody{len(g.Functions), file.Line(decl.Body.Lbrace), file.Line(decl.Body.Rbrace)})
			g.Functions = append(g.Functions, function{Path: path, Name: decl.Name.Name, Line: file.Line(decl.Name.Pos()),
				Edit: insertion{file.Offset(decl.Body.Lbrace) + 1, " _ = 0;"}})
		}); err != nil {
			return nil, err
		}
	}
	for _, pkg := range packages {
		if err := g.testPackage(ctx, pkg, patterns); err != nil {
			return nil, fmt.Errorf("%s: %w", pkg.ImportPath, err)
		}
	}
	return &g.coverage, nil
}

func (g *goCoverage) eachFunction(pkg goPackage, files []string, visit func(path string, file *token.File, decl *ast.FuncDecl)) error {
	for _, name := range files {
		positions := token.NewFileSet()
		parsed, err := parser.ParseFile(positions, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		path, _ := g.clone.relative(filepath.Join(pkg.Dir, name))
		for _, decl := range parsed.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				visit(path, positions.File(decl.Pos()), decl)
			}
		}
	}
	return nil
}

func (g *goCoverage) testPackage(ctx context.Context, pkg goPackage, patterns []string) error {
	var tests []test
	err := g.eachFunction(pkg, slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), func(path string, _ *token.File, decl *ast.FuncDecl) {
		name := decl.Name.Name
		if decl.Recv == nil && name != "TestMain" && (strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Example") || strings.HasPrefix(name, "Fuzz")) {
			tests = append(tests, test{path, name})
		}
	})
	if err != nil || len(tests) == 0 {
		return err
	}
	binary := filepath.Join(g.scratch, path.Base(pkg.ImportPath)+".test") // some tests look for the name that go test gives
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if _, err := g.clone.run(ctx, nil, "go", "test", "-c", "-vet=off", "-o", binary, "-covermode=atomic", "-coverpkg="+strings.Join(patterns, ","), pkg.ImportPath); err != nil {
		return err
	}
	// Coverage from initialisers and TestMain belongs to no test.
	startup, _, err := g.runTest(ctx, binary, pkg.Dir, "")
	if err != nil {
		return err
	}
	for _, t := range tests {
		counts, ran, err := g.runTest(ctx, binary, pkg.Dir, t.Name)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s is left out: %v\n", t.Name, err)
		}
		if !ran {
			continue
		}
		for i, count := range counts {
			if count > startup[i] {
				g.Functions[i].Tests = append(g.Functions[i].Tests, len(g.Tests))
			}
		}
		g.Tests = append(g.Tests, t)
	}
	return nil
}

// runTest counts the blocks of each function that one test ran. A test that fails has run, and one that is skipped has not.
func (g *goCoverage) runTest(ctx context.Context, binary, dir, name string) (counts map[int]int, ran bool, err error) {
	profile := filepath.Join(g.scratch, "profile")
	defer os.Remove(profile)
	cmd := exec.CommandContext(ctx, binary, "-test.v", "-test.timeout=1m", "-test.run=^"+name+"$", "-test.coverprofile="+profile)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	output, err := cmd.CombinedOutput()
	if failed := (*exec.ExitError)(nil); err != nil && !errors.As(err, &failed) {
		return nil, false, err
	}
	profiles, err := cover.ParseProfiles(profile)
	if err != nil {
		return nil, false, err
	}
	counts = map[int]int{}
	for _, file := range profiles {
		for _, body := range g.bodies[file.FileName] {
			for _, block := range file.Blocks {
				if body.firstLine <= block.StartLine && block.StartLine <= body.lastLine {
					counts[body.function] += block.Count
				}
			}
		}
	}
	return counts, bytes.Contains(output, []byte("--- PASS: "+name+" ")) || bytes.Contains(output, []byte("--- FAIL: "+name+" ")), nil
}
