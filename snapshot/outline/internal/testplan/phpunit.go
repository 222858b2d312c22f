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

// PHPUnit plans the tests that PHPUnit runs.
type PHPUnit struct{ project project }

// NewPHPUnit returns the planner for some files.
func NewPHPUnit(files parsed.Files) *PHPUnit { return &PHPUnit{newProject(files)} }

// TestPlan returns the command that runs one test and no other, or says why there is none.
func (p *PHPUnit) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(p.project.files, in, decl)
	if err := CheckRunnable(test, "PHPUnit runs only public methods that start with test or are marked as tests, in a concrete class that extends another"); err != nil {
		return claim.TestPlan{}, err
	}
	if isPest(*decl) {
		return claim.TestPlan{}, noCommand("it is a Pest test, and Needle supports only PHPUnit for PHP")
	}
	if test.Owner+".php" != path.Base(test.Unit.Path) {
		return claim.TestPlan{}, errors.New("PHPUnit runs only the class that a file is named for")
	}
	plan := p.start(test.Unit.Path)
	class := strings.ReplaceAll(strings.TrimPrefix(test.Unit.Outline.Package+"."+test.Owner, "."), ".", `\`)
	plan.Argv = slices.Insert(plan.Argv, 1, "--filter", "/^"+regexp.QuoteMeta(class+"::"+test.Name)+`\b/`)
	return plan, nil
}

func isPest(test outline.Decl) bool { return len(test.Titles) > 0 }

// SuitePlans implements [outline.Suites]. Before version 10, PHPUnit takes one file at a time.
func (p *PHPUnit) SuitePlans(paths []string) (plans []claim.TestPlan) {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if read := p.project.files.Outline(file); strings.HasSuffix(file, "Test.php") && read != nil && !slices.ContainsFunc(read.Decls, isPest) {
			plans = append(plans, p.start(file))
		}
	}
	return plans
}

// start returns the command for a whole file, in the nearest folder with settings. It is the project's own PHPUnit if Composer installs one.
func (p *PHPUnit) start(file string) claim.TestPlan {
	plan := claim.TestPlan{Runner: "phpunit", Argv: []string{"phpunit"}}
	for folder := range folders.Above(file) {
		if plan.Cwd == "" && (folder == "." || p.project.existing(folder, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml", "composer.json") != "") {
			plan.Cwd = folder
		}
		if plan.Cwd != "" && bytes.Contains(p.project.text(path.Join(folder, "composer.json")), []byte(`"phpunit/phpunit"`)) {
			up := strings.Count(folders.Below(folder, path.Join(plan.Cwd, "x")), "/")
			plan.Argv[0] = strings.Repeat("../", up) + "vendor/bin/phpunit"
			break
		}
	}
	plan.Argv = append(plan.Argv, operand(folders.Below(plan.Cwd, file)))
	return plan
}
