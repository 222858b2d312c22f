package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const mavenSettings = "needle-settings.xml"

func equipMaven(_ context.Context, site Site, t *Toolchain) error {
	maven, err := Installed(site.Root, "mvn")
	if err != nil {
		return err
	}
	if err := t.addJava(site); err != nil {
		return err
	}
	t.install(maven, "boot", "lib", "conf/logging")
	t.mount("/etc/maven/m2.conf", "/etc/maven/logging", "/etc/m2.conf") // distributions keep parts of it there
	t.Hidden = append(t.Hidden, filepath.Join(resolve(maven), "..", "..", "conf", "settings.xml"))
	t.mountAt(localRepository(), filepath.Join(site.Home, ".m2", "repository"))
	// Maven keeps the classes of deleted files, so its output can be reused only for identical source.
	for _, module := range site.foldersWith("pom.xml") {
		t.Outputs = append(t.Outputs, filepath.Join(module, "target"))
	}
	return os.WriteFile(filepath.Join(site.Home, mavenSettings), []byte("<settings/>"), 0o600)
}

func (t *Toolchain) addJava(site Site) (err error) {
	java := filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java")
	if !filepath.IsAbs(java) || !exists(java) {
		if java, err = Installed(site.Root, "java"); err != nil {
			return err
		}
	}
	t.install(java, "lib", "conf", "jre", "jmods", "release")
	settings, _ := filepath.Glob("/etc/java*") // distributions keep parts of it there
	t.mount(settings...)
	t.Env = append(t.Env, "JAVA_HOME="+filepath.Dir(filepath.Dir(resolve(java))))
	return nil
}

// localRepository returns the path of Maven's local repository. Nothing else is read from the
// user's settings.
func localRepository() string {
	var settings struct {
		Folder string `xml:"localRepository"`
	}
	content, _ := os.ReadFile(inHome(".m2", "settings.xml"))
	_ = xml.Unmarshal(content, &settings) // most users have none
	return cmp.Or(strings.ReplaceAll(strings.TrimSpace(settings.Folder), "${user.home}", inHome()), inHome(".m2", "repository"))
}

func reportMaven(site Site, argv []string) []string {
	settings := filepath.Join(site.Home, mavenSettings)
	return append(argv, "--offline", "--batch-mode", "--settings", settings, "--global-settings", settings,
		"-Dmaven.repo.local="+filepath.Join(site.Home, ".m2", "repository"),
		// Maven notes which mirror gave each file, and would refuse them all without the user's mirrors.
		"-Daether.enhancedLocalRepository.trackingFilename=needle.repositories",
		"-Daether.lrm.enhanced.trackingFilename=needle.repositories")
}

const (
	mavenFilter = "-Dtest="
	// displayed marks the group of a case that was reported under a display name.
	displayed = "?"
)

func splitMaven(argv []string) (rest []string, selector string) {
	i := slices.IndexFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, mavenFilter) && strings.Contains(arg, "#") })
	if i < 0 {
		return argv, ""
	}
	return slices.Concat(argv[:i], argv[i+1:]), strings.TrimPrefix(argv[i], mavenFilter)
}

func joinMaven(rest, selectors []string) []string {
	return append(rest, mavenFilter+strings.Join(selectors, ","))
}

// readMaven reads the reports that Surefire wrote in the tests' module during the run. A case's
// group is its class or, where Surefire gives a display name in place of that, the outermost class with a mark.
func readMaven(run Run) (r report) {
	_, module := without(run.Plans[0], "-pl")
	_ = filepath.WalkDir(filepath.Join(run.Tree, run.Cwd, module), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), "TEST-") {
			return nil
		}
		if info, err := entry.Info(); err != nil || !info.ModTime().After(run.Started) {
			return nil
		}
		name, _ := filepath.Rel(run.Tree, path)
		suite := readJUnit(readReport(run.Tree, name))
		outer := regexp.MustCompile(`^TEST-|([$-].*)?\.xml$`).ReplaceAllString(entry.Name(), "")
		for _, c := range suite.all() {
			if c.group != outer && !strings.HasPrefix(c.group, outer+"$") {
				c.group = outer + displayed
			}
			r.cases = append(r.cases, c)
		}
		for _, property := range suite.Properties {
			if property.Name == "surefire.test.class.path" {
				r.libraries = append(r.libraries, filepath.SplitList(property.Value)...)
			}
		}
		return nil
	})
	_, selector := splitMaven(run.Plans[0])
	if class, method, _ := strings.Cut(selector, "#"); len(run.Plans) == 1 && len(r.cases) == 0 && bytes.Contains(run.Stdout, []byte("Crashed tests:")) {
		r.cases = []testCase{{group: class, titles: []string{method}, outcome: unfinished}}
	}
	r.unbuilt = bytes.Contains(run.Stdout, []byte("COMPILATION ERROR"))
	return r
}

func selectsMaven(run Run, selector string) func(testCase) bool {
	parts := func(selector string) (outer, class, method string) {
		class, method, _ = strings.Cut(selector, "#")
		outer, _, _ = strings.Cut(class, "$")
		return outer, class, method
	}
	outer, class, method := parts(selector)
	inOuter, sameMethod := 0, 0
	for _, argv := range run.Plans {
		_, other := splitMaven(argv)
		if itsOuter, _, itsMethod := parts(other); itsOuter == outer {
			if inOuter++; itsMethod == method {
				sameMethod++
			}
		}
	}
	// A display name may replace the class's name and the method's. The case is then attributed only if one selector
	// alone could have run it.
	return func(c testCase) bool {
		if c.group == class && isCaseOf(c.titles[0], method) {
			return true
		}
		return c.group == outer+displayed && c.titles[0] != "" && (sameMethod == 1 && isCaseOf(c.titles[0], method) || inOuter == 1)
	}
}
