package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/needle/needle/claim"
)

// A truth is what oracles say of one commit. A truth file is a JSON list of them.
type truth struct {
	Repo     string        `json:"repo"`
	Commit   string        `json:"commit"`
	Uses     *usesTruth    `json:"uses,omitempty"`
	Outline  *outlineTruth `json:"outline,omitempty"`
	Coverage *coverage     `json:"coverage,omitempty"`
	Settings []setting     `json:"settings,omitempty"`
}

// usesTruth is what a compiler says of the files that it read.
type usesTruth struct {
	Oracle       string        `json:"oracle"`
	Files        []string      `json:"files"`
	Declarations []declaration `json:"declarations"`
	// Unresolved has, for each name, the places where the oracle does not know what it means.
	Unresolved map[string][]place `json:"unresolved"`
}

// anyType is unresolved where a type may be meant without its name, as by Self or cls.
const anyType = "<type>"

// The kinds of declaration.
const (
	kindFunction = "function"
	kindMethod   = "method"
	kindType     = "type"
	kindField    = "field"
	kindVariable = "variable"
)

type declaration struct {
	Path string `json:"path"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Lines has the line of the name, and more where signatures or accessors are one declaration.
	Lines []int   `json:"lines"`
	Uses  []place `json:"uses"`
	// Possible has the places that may be said to use it or not, as where a run reached a method that overrides it.
	Possible []place `json:"possible,omitempty"`
}

// coverage says which tests ran each function that is not itself test code.
type coverage struct {
	Tests     []test     `json:"tests"`
	Functions []function `json:"functions"`
}

type test struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

type function struct {
	Path string `json:"path"`
	Name string `json:"name"`
	Line int    `json:"line"`
	// Tests are indexes into the coverage's tests, in order.
	Tests []int `json:"tests"`
	// Edit adds a statement to the body.
	Edit insertion `json:"edit"`
}

type insertion struct {
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// A setting is an option or a key. With no definitions it is known to exist, but not where.
type setting struct {
	Kind        claim.Kind `json:"kind"`
	Name        string     `json:"name"`
	Definitions []place    `json:"definitions"`
}

// A place is a line of a file. In JSON it is [path, line].
type place struct {
	path string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.path, p.line) }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.path, other.path), cmp.Compare(p.line, other.line))
}

func (p place) MarshalJSON() ([]byte, error) { return json.Marshal([]any{p.path, p.line}) }

func (p *place) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.path, &p.line})
}

func readJSON(file string, value any) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// A clone is the real path of a git worktree's root.
type clone string

func openClone(ctx context.Context, dir string) (clone, error) {
	root, err := clone(dir).git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("%s is not in a git worktree: %w", dir, err)
	}
	root, err = filepath.EvalSymlinks(root)
	return clone(root), err
}

func (c clone) path(name string) string { return filepath.Join(string(c), filepath.FromSlash(name)) }

// relative returns a file's path from the root, if it is in the clone.
func (c clone) relative(file string) (string, bool) {
	name, err := filepath.Rel(string(c), file)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// run runs a program in the clone, and returns its output. Its standard error is passed through.
func (c clone) run(ctx context.Context, input []string, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(c), strings.NewReader(strings.Join(input, "\n")), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return output, fmt.Errorf("%s: %w", argv[0], err)
	}
	return output, nil
}

func (c clone) git(ctx context.Context, arguments ...string) (string, error) {
	output, err := c.run(ctx, nil, append([]string{"git"}, arguments...)...)
	return string(bytes.TrimSpace(output)), err
}

// files lists the tracked files that match any of some pathspecs.
func (c clone) files(ctx context.Context, pathspecs ...string) ([]string, error) {
	listed, err := c.git(ctx, append([]string{"ls-files", "-z", "--"}, pathspecs...)...)
	return strings.FieldsFunc(listed, func(r rune) bool { return r == 0 }), err
}

//go:embed scripts
var scripts embed.FS

// runScript runs the command that argv makes of the path of an embedded script, with files on its standard input.
func (c clone) runScript(ctx context.Context, name string, files []string, argv func(script string) []string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "needle-accuracy-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, scripts); err != nil {
		return nil, err
	}
	return c.run(ctx, files, argv(filepath.Join(dir, "scripts", name))...)
}
