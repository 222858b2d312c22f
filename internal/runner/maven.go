package runner

import (
	"cmp"
	"context"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const mavenSettings = "needle-settings.xml"

func equipMaven(_ context.Context, site Site, t *Toolchain) error {
	maven, err := Installed(site.Root, "mvn")
	if err != nil {
		return err
	}
	java := filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java")
	if !filepath.IsAbs(java) || !exists(java) {
		if java, err = Installed(site.Root, "java"); err != nil {
			return err
		}
	}
	t.install(java, "lib", "conf", "jre", "jmods", "release")
	t.install(maven, "boot", "lib", "conf/logging")
	// Distributions keep parts of both in /etc.
	settings, _ := filepath.Glob("/etc/java*")
	t.show(append(settings, "/etc/maven/m2.conf", "/etc/maven/logging", "/etc/m2.conf")...)
	t.Hidden = append(t.Hidden, filepath.Join(resolve(maven), "..", "..", "conf", "settings.xml"))
	t.showAt(localRepository(), filepath.Join(site.Home, ".m2", "repository"))
	t.Env = append(t.Env, "JAVA_HOME="+filepath.Dir(filepath.Dir(resolve(java))))
	return os.WriteFile(filepath.Join(site.Home, mavenSettings), []byte("<settings/>"), 0o600)
}

// localRepository takes its place, and nothing else, from the user's settings.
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

// judgeMaven reads the reports that Surefire wrote in the test's module during the run.
func judgeMaven(run Run) Verdict {
	var class, method string
	if i := slices.IndexFunc(run.Argv, func(arg string) bool { return strings.HasPrefix(arg, "-Dtest=") }); i >= 0 {
		class, method, _ = strings.Cut(strings.TrimPrefix(run.Argv[i], "-Dtest="), "#")
	}
	outer, _, _ := strings.Cut(class, "$")
	module := filepath.Join(run.Tree, run.Cwd, after(run.Argv, "-pl"))
	var t tally
	_ = filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), "TEST-"+outer) {
			return nil
		}
		if info, err := entry.Info(); err != nil || !info.ModTime().After(run.Started) {
			return nil
		}
		name, _ := filepath.Rel(run.Tree, path)
		for _, c := range testCases(readReport(run.Tree, name)) {
			if c.Class == class && c.is(method) {
				t.count(c)
			}
		}
		return nil
	})
	return t.verdict(run)
}
