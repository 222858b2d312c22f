//go:build cgo

package testplan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Pytest plans Python's tests.
type Pytest struct {
	project project
	python  string
}

// NewPytest returns the planner for some files.
func NewPytest(files parsed.Files, world claim.World) *Pytest {
	if world.OS == "windows" {
		return &Pytest{newProject(files), "python"}
	}
	return &Pytest{newProject(files), "python3"}
}

// TestPlan returns the command that runs one test and no other, or says why there is none.
func (p *Pytest) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(p.project.files, in, decl)
	root, settings := p.rootdir(test.Unit.Path)
	if err := p.takes(test, settings); err != nil {
		return claim.TestPlan{}, err
	}
	plan, file, err := p.start(test.Unit.Path)
	if err != nil {
		return claim.TestPlan{}, err
	}
	for other := range others(test) {
		if other.Start > test.End && (other.FullName() == test.FullName() || other.FullName() == test.Owner) {
			return claim.TestPlan{}, errors.New("a later definition of the same name replaces it")
		}
	}
	names := "::" + strings.ReplaceAll(test.FullName(), ".", "::")
	for _, prefix := range settings.option("--deselect").list {
		if strings.HasPrefix(folders.Below(root, test.Unit.Path)+names, prefix) {
			return claim.TestPlan{}, errors.New("pytest's addopts deselects it")
		}
	}
	plan.Argv = append(plan.Argv, file+names)
	return plan, nil
}

// SuitePlans implements [outline.Suites].
func (p *Pytest) SuitePlans(paths []string) []claim.TestPlan {
	return gather(paths, p.start, appendOperands)
}

// start returns the command for a file that pytest collects, and apart from it the operand.
func (p *Pytest) start(file string) (claim.TestPlan, string, error) {
	root, settings := p.rootdir(file)
	plan := claim.TestPlan{Runner: "pytest", Argv: []string{p.python, "-m", "pytest"}, Cwd: root}
	// A threshold of coverage would fail a run of part of the suite.
	if slices.ContainsFunc(settings["addopts"], func(word string) bool { return strings.HasPrefix(word, "--cov") }) {
		plan.Argv = append(plan.Argv, "--no-cov")
	}
	return plan, operand(folders.Below(root, file)), cmp.Or(settings.collects(folders.Below(root, file)), p.ignoredByConftest(root, file))
}

// takes returns an error if pytest would not collect a declaration. Decl.Test reflects only pytest's default
// naming rules.
func (p *Pytest) takes(test parsed.Site, settings pytestSettings) error {
	functions, classes := settings.list("python_functions"), settings.list("python_classes")
	if !functions.set() && !classes.set() || test.Skipped != "" {
		return CheckRunnable(test, "pytest runs only functions named test*, at the top of a file or in a class named Test* or a TestCase")
	}
	functions, classes = functions.or("test"), classes.or("Test")
	lines := bytes.Split(p.project.text(test.Unit.Path), []byte("\n"))
	heading := func(d *outline.Decl) string {
		return string(bytes.Join(lines[min(d.Start-d.Lead-1, len(lines)):min(d.Start, len(lines))], []byte("\n")))
	}
	named := func(pattern, name string) match {
		if strings.ContainsAny(pattern, "*?[") {
			return matchGlob(pattern, name)
		}
		return matchGlob(pattern+"*", name)
	}
	takes := test.Kind == outline.Function && functions.match(named, test.Name) == yes &&
		(test.Test || !regexp.MustCompile(`\b(fixture|skip)\b`).MatchString(heading(test.Decl)))
	for owner := range others(test) {
		switch {
		case !strings.HasPrefix(test.Owner+".", owner.FullName()+"."):
			if owner.Owner == test.Owner && owner.Name == "__init__" && !test.Test {
				takes = false
			}
		case test.Test && strings.Contains(heading(owner), "TestCase"):
			return nil // unittest has its own rule, which no setting changes
		default:
			takes = takes && owner.Kind == outline.Type && classes.match(named, owner.Name) == yes
		}
	}
	if !takes {
		return fmt.Errorf("pytest runs only what its python_functions %q and python_classes %q name", functions.list, classes.list)
	}
	return nil
}

// pytestSettings has the words of each setting.
type pytestSettings map[string][]string

func (s pytestSettings) list(name string) patterns { return patternsOf(s[name]...) }

// option returns the values that addopts gives an option.
func (s pytestSettings) option(name string) patterns {
	return patternsOf(optionValues(s["addopts"], name)...)
}

// collects says why a bare pytest, in its rootdir, would not collect a file.
func (s pytestSettings) collects(file string) error {
	names := s.list("python_files").or("test_*.py", "*_test.py")
	if slices.Contains(s["testpaths"], file) {
		return nil // a file that is named is collected
	}
	if path.Ext(file) != ".py" || path.Base(file) == "conftest.py" || names.match(matchPytest, file) == no {
		return fmt.Errorf("it is not in a test file: pytest collects only %s", strings.Join(names.list, " and "))
	}
	tops := s.list("testpaths").or(".")
	if tops.match(matchTree, file) == no {
		return fmt.Errorf("it is outside pytest's testpaths, %s", strings.Join(tops.list, " "))
	}
	skipped := s.list("norecursedirs").or("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", `\{arch\}`)
	for folder := range folders.Above(file) {
		if folder == "." || tops.match(func(top, name string) match { return matchGlob(path.Clean(top), name) }, folder) == yes {
			break
		}
		if skipped.match(matchPytest, folder) == yes {
			return fmt.Errorf("pytest's norecursedirs leaves out %s", folder)
		}
	}
	if max(s.option("--ignore").match(matchTree, file), s.option("--ignore-glob").match(matchFnmatch, file)) == yes {
		return errors.New("pytest's addopts ignores its file")
	}
	return nil
}

// matchPytest matches the last name of a path or, for a pattern with a slash, its end.
func matchPytest(pattern, name string) match {
	if !strings.Contains(pattern, "/") {
		return matchGlob(pattern, path.Base(name))
	}
	return matchFnmatch("*/"+pattern, "/"+name)
}

// matchFnmatch matches a path or any folder above it as Python's fnmatch does, where * also matches a slash.
func matchFnmatch(pattern, name string) (m match) {
	flat := strings.NewReplacer("**", "*", "/", "\x00")
	for ; name != "." && name != "/"; name = path.Dir(name) {
		m = max(m, matchGlob(flat.Replace(strings.TrimPrefix(pattern, "./")), flat.Replace(name)))
	}
	return m
}

// ignoredByConftest applies the collect_ignore lists that a conftest.py assigns unconditionally.
func (p *Pytest) ignoredByConftest(root, file string) error {
	for folder := range folders.Above(file) {
		conftest := path.Join(folder, "conftest.py")
		lists, name := parse(p.project, conftest, readConftest), folders.Below(folder, file)
		if max(lists.list("collect_ignore").match(matchTree, name), lists.list("collect_ignore_glob").match(matchFnmatch, name)) == yes {
			return fmt.Errorf("the collect_ignore of %s leaves its file out", conftest)
		}
		if folder == root {
			break
		}
	}
	return nil
}

func readConftest(text []byte) pytestSettings {
	lists := pytestSettings{}
	text = regexp.MustCompile(`(?m)#.*$`).ReplaceAll(text, nil)
	literal := regexp.MustCompile(`"([^"\n]*)"|'([^'\n]*)'`)
	assignment := regexp.MustCompile(`(?m)^(collect_ignore(?:_glob)?)(?::[^=\n]+)?(?:\s*\+?=\s*\[|\.append\(|\.extend\(\[)((?:\s*(?:` + literal.String() + `)\s*,?)*)\s*[\])]+\s*$`)
	for _, found := range assignment.FindAllSubmatch(text, -1) {
		for _, item := range literal.FindAllSubmatch(found[2], -1) {
			lists[string(found[1])] = append(lists[string(found[1])], string(item[1])+string(item[2]))
		}
	}
	return lists
}

// rootdir returns the nearest folder that configures pytest, or else that has a project's manifest.
func (p *Pytest) rootdir(file string) (string, pytestSettings) {
	var manifest string
	for folder := range folders.Above(file) {
		for _, name := range []string{"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"} {
			if settings := parse(p.project, path.Join(folder, name), func(text []byte) pytestSettings { return readPytest(name, text) }); settings != nil {
				return folder, settings
			}
		}
		if p.project.existing(folder, "pyproject.toml", "setup.py") != "" {
			manifest = cmp.Or(manifest, folder)
		}
	}
	return cmp.Or(manifest, "."), nil
}

// readPytest returns nil for a file that does not configure pytest.
func readPytest(name string, text []byte) pytestSettings {
	var table map[string]any
	switch {
	case path.Ext(name) == ".toml":
		var file struct {
			Pytest map[string]any
			Tool   struct{ Pytest map[string]any }
		}
		_ = toml.Unmarshal(text, &file) // pytest reports one that is malformed
		if table = file.Pytest; name == "pyproject.toml" {
			table = file.Tool.Pytest
		}
		if options, ok := table["ini_options"].(map[string]any); ok {
			table = options
		}
	case name == "setup.cfg":
		table = iniSection(text, "tool:pytest")
	default:
		table = iniSection(text, "pytest")
	}
	if table == nil && !strings.Contains(name, "pytest") {
		return nil
	}
	settings := pytestSettings{}
	for key, value := range table {
		if words, ok := value.(string); ok {
			settings[key] = append([]string{}, strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(words))...)
		} else {
			settings[key] = listOf(value).list
		}
	}
	return settings
}

// iniSection returns a section's values, each joined with its indented lines, or nil if there is no such section.
func iniSection(text []byte, name string) (values map[string]any) {
	var section, key string
	for line := range strings.Lines(string(text)) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case line[0] == '[':
			if section, _, _ = strings.Cut(trimmed[1:], "]"); section == name {
				values = map[string]any{}
			}
		case section != name:
		case line[0] == ' ' || line[0] == '\t':
			values[key] = fmt.Sprint(values[key], " ", trimmed)
		case strings.ContainsAny(trimmed, "=:"):
			at := strings.IndexAny(trimmed, "=:")
			key = strings.TrimSpace(trimmed[:at])
			values[key] = trimmed[at+1:]
		}
	}
	return values
}
