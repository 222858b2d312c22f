//go:build cgo

package testplan

import (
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

// Java plans the tests, in Java or Kotlin, that Maven or Gradle runs.
type Java struct{ project project }

// NewJava returns the planner for some files.
func NewJava(files parsed.Files) *Java { return &Java{newProject(files)} }

// TestPlan returns the command that runs one test and no other, or says why there is none.
func (j *Java) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(j.project.files, in, decl)
	if err := CheckRunnable(test, "JUnit runs only @Test methods that are neither private nor static, in a concrete class that is static or @Nested if it is inside another"); err != nil {
		return claim.TestPlan{}, err
	}
	class := j.packageOf(test.Unit.Path) + strings.ReplaceAll(test.Owner, ".", "$")
	plan, err := j.start(test.Unit.Path, class)
	if err != nil {
		return claim.TestPlan{}, err
	}
	for other := range others(test) {
		if other.Test && other.FullName() == test.FullName() {
			return claim.TestPlan{}, noCommand("any filter selects its overloads too")
		}
		// Since version 9, a filter also takes the method of that name in each nested class.
		if plan.Runner == "gradle" && other.Test && other.Name == test.Name && strings.HasPrefix(other.Owner, test.Owner+".") {
			return claim.TestPlan{}, noCommand("no Gradle filter selects it without %s", other.FullName())
		}
	}
	separator := "#"
	if plan.Runner == "gradle" {
		separator = "."
	}
	plan.Argv = selecting(plan, []string{class + separator + test.Name})
	return plan, nil
}

// SuitePlans implements [outline.Suites].
func (j *Java) SuitePlans(paths []string) []claim.TestPlan {
	return gather(paths, func(file string) (claim.TestPlan, string, error) {
		class := j.packageOf(file) + strings.TrimSuffix(path.Base(file), path.Ext(file))
		plan, err := j.start(file, class)
		// Gradle fails if none of the classes that it is given has a test.
		if err == nil && plan.Runner == "gradle" && !j.mayHaveTests(file) {
			err = errors.New("it has no test")
		}
		return plan, class, err
	}, selecting)
}

// mayHaveTests reports whether a file declares a test, or is named like a class that inherits some.
func (j *Java) mayHaveTests(file string) bool {
	unit := j.project.files.Unit(file)
	return matchGlob("**/*Test?(s).{java,kt}", file) == yes ||
		unit != nil && unit.Outline != nil && slices.ContainsFunc(unit.Outline.Decls, func(d outline.Decl) bool { return d.Test })
}

// selecting returns a command with the options that select some classes or methods.
func selecting(start claim.TestPlan, names []string) []string {
	argv := slices.Clone(start.Argv)
	if start.Runner == "maven" {
		return slices.Insert(argv, 2, "-Dtest="+strings.Join(names, ","))
	}
	for _, name := range names {
		argv = append(argv, "--tests", name)
	}
	return argv
}

// start returns the command of the nearest build, with no test selected, if that build runs a class.
func (j *Java) start(file, class string) (claim.TestPlan, error) {
	outer, _, _ := strings.Cut(class, "$")
	for folder := range folders.Above(file) {
		maven := j.project.existing(folder, "pom.xml") != ""
		if !maven && j.project.existing(folder, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") == "" {
			continue
		}
		if unit := j.project.files.Unit(file); unit == nil || maven && !unit.Test {
			return claim.TestPlan{}, errors.New("it is not in a test folder, such as src/test/java")
		}
		if maven {
			return j.maven(folder, strings.ReplaceAll(outer, ".", "/"))
		}
		return j.gradle(folder, file, outer)
	}
	return claim.TestPlan{}, noCommand("there is no pom.xml or build.gradle above it, and Maven and Gradle are the Java runners that Needle knows")
}

// packageOf returns what the names of a file's classes start with.
func (j *Java) packageOf(file string) string {
	if found := regexp.MustCompile(`(?m)^\s*package\s+([^\s;]+)\s*(?:;|$)`).FindSubmatch(j.project.text(file)); found != nil {
		return string(found[1]) + "."
	}
	return ""
}
