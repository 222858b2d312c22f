//go:build cgo

package testplan

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Ruby plans the tests that RSpec or Minitest runs.
type Ruby struct{ project project }

// NewRuby returns the planner for some files.
func NewRuby(files parsed.Files) *Ruby { return &Ruby{newProject(files)} }

// TestPlan returns the command that runs one test and no other, or says why there is none.
func (r *Ruby) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(r.project.files, in, decl)
	if err := CheckRunnable(test, "a test is an example of RSpec or Minitest, or a method that starts with test_ in a class that extends another"); err != nil {
		return claim.TestPlan{}, err
	}
	plan, file, err := r.start(test.Unit.Path)
	if err != nil {
		return claim.TestPlan{}, err
	}
	pattern, err := rubyPattern(test, plan.Runner)
	if err != nil {
		return claim.TestPlan{}, err
	}
	for other := range others(test) {
		if same, _ := rubyPattern(parsed.Site{Unit: test.Unit, Decl: other}, plan.Runner); other.Test && same == pattern {
			return claim.TestPlan{}, noCommand("another test in its file has the same name")
		}
	}
	if plan.Runner == "rspec" {
		plan.Argv = append(plan.Argv, file, "-E", pattern)
	} else {
		plan.Argv = append(plan.Argv, file, "-n", "/"+pattern+"/")
	}
	return plan, nil
}

// rubyPattern matches the full name by which a runner knows a test. It has no line number, so it survives edits above
// the test.
func rubyPattern(test parsed.Site, runner string) (string, error) {
	const inModules = `\A(\w+::)*`
	quote := func(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), "#", `\#`) }
	if len(test.Titles) == 0 {
		if runner == "rspec" {
			return "", errors.New("RSpec runs examples, and not methods")
		}
		return `\A` + quote(strings.ReplaceAll(test.Owner, ".", "::")+"#"+test.Name) + `\z`, nil
	}
	suites, title := test.Titles[:len(test.Titles)-1], test.Titles[len(test.Titles)-1]
	verb := test.Node().Kid(0).Kid(0).Text()
	switch whole := strings.Join(test.Titles, " "); {
	case strings.Contains(whole, "#{") || strings.HasPrefix(title, "{ ") || strings.HasPrefix(title, "do "):
		return "", noCommand("its description is computed at run time")
	case runner == "rspec":
		return inModules + strings.ReplaceAll(quote(whole), " ", " ?") + `\z`, nil // no space follows a class, before a method
	case verb == "test":
		return `\#test_` + quote(strings.Join(strings.Fields(title), "_")) + `\z`, nil
	case len(suites) == 0: // it is in a subclass of Minitest::Spec
		suites = strings.Split(test.Node().Above(outline.Class).Site().Describe(), ".")
	}
	return inModules + regexp.MustCompile(`::| `).ReplaceAllString(quote(strings.Join(suites, "::")), "(::| )") + `\#test_\d+_` + quote(title) + `\z`, nil
}

// SuitePlans implements [outline.Suites]. Minitest is given one file at a time.
func (r *Ruby) SuitePlans(paths []string) []claim.TestPlan {
	return gather(paths, func(file string) (claim.TestPlan, string, error) {
		plan, name, err := r.start(file)
		if unit := r.project.files.Unit(file); err == nil && (unit == nil || unit.Outline == nil || !slices.ContainsFunc(unit.Outline.Decls, func(d outline.Decl) bool { return d.Test })) {
			err = errors.New("it has no test")
		}
		if plan.Runner == "minitest" {
			plan.Argv, name = append(plan.Argv, name), ""
		}
		return plan, name, err
	}, func(start claim.TestPlan, names []string) []string {
		return slices.DeleteFunc(appendOperands(start, names), func(argument string) bool { return argument == "" })
	})
}

// start returns the command of a file's runner with nothing selected, and the operand for the file.
func (r *Ruby) start(file string) (plan claim.TestPlan, name string, err error) {
	plan.Cwd = "."
	tests := "test"
	for folder := range folders.Above(file) {
		if base := path.Base(folder); base == "test" || base == "tests" || base == "spec" {
			plan.Cwd, tests = path.Dir(folder), base
		} else if r.project.existing(folder, "Gemfile", ".rspec") != "" {
			plan.Cwd = folder
			break
		}
	}
	for folder := range folders.Above(path.Join(plan.Cwd, "x")) {
		if r.project.existing(folder, "Gemfile") != "" {
			plan.Argv = []string{"bundle", "exec"}
			break
		}
	}
	// The nearest file that names a runner decides.
	for _, source := range []string{folders.Below(plan.Cwd, file), tests + "/" + tests + "_helper.rb", tests + "/helper.rb", ".rspec", "Gemfile"} {
		text := bytes.ToLower(r.project.text(path.Join(plan.Cwd, source)))
		switch isSpec := strings.HasSuffix(file, "_spec.rb"); {
		case isSpec && (bytes.Contains(text, []byte("rspec")) || source == ".rspec" && r.project.existing(plan.Cwd, source) != ""):
			plan.Runner, plan.Argv = "rspec", append(plan.Argv, "rspec")
		case bytes.Contains(text, []byte("minitest")) || bytes.Contains(text, []byte("rails/test_help")):
			plan.Runner, plan.Argv = "minitest", append(plan.Argv, "ruby", "-Ilib", "-I"+tests)
		default:
			continue
		}
		return plan, operand(folders.Below(plan.Cwd, file)), nil
	}
	return claim.TestPlan{}, "", noCommand("neither it, its helper nor its Gemfile names RSpec or Minitest, which are the Ruby runners that Needle knows")
}
