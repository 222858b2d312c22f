package permit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
)

// A Policy classifies the commands that are asked for in one checkout.
type Policy struct {
	// Dir is the checkout's root.
	Dir string
	// Tests are the plans that a validator derived.
	Tests []claim.TestPlan
}

// ForTest returns the request to run a validated plan.
func ForTest(plan claim.TestPlan) approval.Request {
	payload := approval.Payload{Argv: plan.Argv, Cwd: plan.Cwd, Permissions: approval.Disposable}
	return approval.Request{Command: payload.Line(), Payload: payload, Class: approval.Test}
}

// Classify returns the request to run a command line in a folder of the checkout.
func (p Policy) Classify(line, cwd string) approval.Request {
	r := approval.Request{Command: line[:min(len(line), maxCommand)], Payload: approval.Payload{Permissions: approval.ReadOnly}, Class: approval.Forbidden}
	var err error
	if r.Argv, err = normalize(line); err == nil {
		r.Cwd, err = p.folder(cwd)
	}
	if err == nil {
		if plan, ok := p.Declared(r.Payload); ok {
			r.Payload, r.Class = ForTest(plan).Payload, approval.Test
			return r
		}
		r.Class, err = p.inspect(r.Argv, r.Cwd)
	}
	if err != nil {
		r.Why = err.Error()
	}
	if r.Class == approval.Unrecognized {
		r.Permissions = approval.Disposable
	}
	return r
}

// Declared returns the plan whose command a payload is. The arguments that
// follow "cargo test" may also be given without "cargo", as models do.
func (p Policy) Declared(payload approval.Payload) (claim.TestPlan, bool) {
	for _, plan := range p.Tests {
		relative := plan.Runner == "cargo" && len(plan.Argv) > 1 && slices.Equal(plan.Argv[1:], payload.Argv)
		if plan.Cwd == payload.Cwd && (relative || slices.Equal(plan.Argv, payload.Argv)) {
			return plan, true
		}
	}
	return claim.TestPlan{}, false
}

func (p Policy) inspect(argv []string, cwd string) (approval.Class, error) {
	if why := whyForbidden(argv); why != "" {
		return approval.Forbidden, errors.New(why)
	}
	paths, unsupported := inspection(argv)
	for _, name := range paths {
		if _, err := p.inside(cwd, name); err != nil {
			return approval.Forbidden, err
		}
	}
	if unsupported != nil {
		return approval.Unrecognized, unsupported
	}
	return approval.Inspection, nil
}

// whyForbidden says why a program is never run. The sandbox would stop it anyway, so nobody is asked.
func whyForbidden(argv []string) string {
	switch program := path.Base(argv[0]); program {
	case "curl", "wget", "ssh", "scp", "sftp", "rsync", "nc", "ncat", "netcat", "socat", "telnet", "ftp", "ping", "dig", "nslookup", "gh":
		return program + " uses the network"
	case "env", "cd", "eval", "exec", "source", ".", "unset", "sudo", "su", "doas":
		return program + " changes the environment"
	case "git":
		if len(argv) > 1 && words.In(argv[1], "clone fetch pull push ls-remote") {
			return "git " + argv[1] + " uses the network"
		}
	}
	return ""
}

// folder returns the canonical path of a working folder.
func (p Policy) folder(cwd string) (string, error) {
	name, err := p.inside(".", cwd)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(filepath.Join(p.Dir, name)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%.200q is not a folder of the checkout", cwd)
	}
	return name, nil
}

// inside returns a path from the root, unless it leaves the checkout by ".." or through a link.
func (p Policy) inside(cwd, name string) (string, error) {
	outside := fmt.Errorf("%.200q is outside the checkout", name)
	// It is not cleaned, since ".." after a link does not undo it.
	walk := cwd + "/" + name
	if filepath.IsAbs(name) || path.IsAbs(name) {
		rest, ok := strings.CutPrefix(filepath.ToSlash(name)+"/", filepath.ToSlash(p.Dir)+"/")
		if !ok {
			return "", outside
		}
		walk = "./" + strings.TrimSuffix(rest, "/")
	}
	if !filepath.IsLocal(walk) {
		return "", outside
	}
	root, err := os.OpenRoot(p.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := root.Stat(walk); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%.200q leads outside the checkout, or cannot be read", name)
	}
	return path.Clean(walk), nil
}
