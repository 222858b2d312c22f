//go:build cgo

package testplan

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
)

// maxParents bounds a chain of parent poms, which may have a cycle.
const maxParents = 16

type pom struct {
	Artifact string `xml:"artifactId"`
	Parent   struct {
		Artifact string  `xml:"artifactId"`
		Path     *string `xml:"relativePath"`
	} `xml:"parent"`
	Modules []string `xml:"modules>module"`
	Plugins []plugin `xml:"build>plugins>plugin"`
	Managed []plugin `xml:"build>pluginManagement>plugins>plugin"`
}

type plugin struct {
	Artifact   string     `xml:"artifactId"`
	Settings   surefire   `xml:"configuration"`
	Executions []surefire `xml:"executions>execution>configuration"`
}

// surefire is the configuration of Maven's test plugin.
type surefire struct {
	Includes  []string `xml:"includes>include"`
	Excludes  []string `xml:"excludes>exclude"`
	Listed    string   `xml:"includesFile"`
	Skip      string   `xml:"skip"`
	SkipTests string   `xml:"skipTests"`
}

func (j *Java) pom(folder string) pom {
	return parse(j.project, path.Join(folder, "pom.xml"), func(text []byte) (p pom) {
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.Strict = false
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		_ = decoder.Decode(&p) // Maven reports one that is malformed
		return p
	})
}

// maven returns the command for a module, to be run in the outermost folder whose pom lists it, directly or not.
// class is a slash-separated path without an extension.
func (j *Java) maven(module, class string) (claim.TestPlan, error) {
	reactor := module
	for folder := range folders.Above(module) {
		if slices.ContainsFunc(j.pom(folder).Modules, func(name string) bool {
			return path.Join(folder, strings.TrimSuffix(strings.TrimSpace(name), "pom.xml")) == reactor
		}) {
			reactor = folder
		}
	}
	argv := []string{"mvn", "test"}
	if module != reactor {
		argv = append(argv, "-pl", operand(folders.Below(reactor, module)), "-am", "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	settings, executions := j.surefire(module)
	err := settings.collects(class)
	for _, execution := range executions {
		if execution.under(settings).collects(class) == nil {
			err = nil
		}
	}
	return claim.TestPlan{Runner: "maven", Argv: argv, Cwd: reactor}, err
}

// surefire returns a module's settings, with what it inherits from the parents that are in the repository.
func (j *Java) surefire(folder string) (settings surefire, executions []surefire) {
	var declared, managed []plugin
	for range maxParents {
		p, parent := j.pom(folder), ".."
		declared, managed = append(declared, p.Plugins...), append(managed, p.Managed...)
		if p.Parent.Path != nil {
			parent = strings.TrimSuffix(strings.TrimSpace(*p.Parent.Path), "pom.xml")
		}
		if folder = path.Join(folder, parent); p.Parent.Artifact == "" || j.pom(folder).Artifact != p.Parent.Artifact {
			break
		}
	}
	for _, plugin := range slices.Concat(declared, managed) {
		if strings.TrimSpace(plugin.Artifact) == "maven-surefire-plugin" {
			settings, executions = settings.under(plugin.Settings), append(executions, plugin.Executions...)
		}
	}
	return settings, executions
}

// under fills unset settings from a parent's.
func (s surefire) under(parent surefire) surefire {
	s.Includes, s.Excludes = patternsOf(s.Includes...).or(parent.Includes...).list, patternsOf(s.Excludes...).or(parent.Excludes...).list
	s.Listed, s.Skip, s.SkipTests = cmp.Or(s.Listed, parent.Listed), cmp.Or(s.Skip, parent.Skip), cmp.Or(s.SkipTests, parent.SkipTests)
	return s
}

// collects says why a bare mvn test would not run a class.
func (s surefire) collects(class string) error {
	includes := patterns{s.Includes, s.Listed != ""}.or("**/Test*", "**/*Test", "**/*Tests", "**/*TestCase")
	switch {
	case strings.TrimSpace(s.Skip) == "true" || strings.TrimSpace(s.SkipTests) == "true":
		return errors.New("its pom.xml tells Surefire to skip all tests")
	case includes.match(matchSurefire, class) == no:
		return errors.New("it is not in a test class: Surefire's includes match only " + strings.Join(includes.list, ", "))
	case patternsOf(s.Excludes...).match(matchSurefire, class) == yes:
		return errors.New("its class is among Surefire's excludes")
	}
	return nil
}

// matchSurefire matches a list of Surefire's patterns, which are globs of paths or of class names, or expressions.
func matchSurefire(list, class string) (m match) {
	list = strings.TrimSpace(list)
	if strings.Contains(list, "${") || strings.ContainsAny(list, "!#") {
		return unknown
	}
	if expression, ok := strings.CutPrefix(list, "%regex["); ok {
		return matchRegexp("^(?:"+strings.TrimSuffix(expression, "]")+")$", class+".class")
	}
	for glob := range strings.SplitSeq(list, ",") {
		glob = strings.TrimSpace(glob)
		for _, ending := range []string{".java", ".class", ".*"} {
			glob = strings.TrimSuffix(glob, ending)
		}
		m = max(m, matchGlob("**/"+strings.ReplaceAll(glob, ".", "/"), class))
	}
	return m
}
