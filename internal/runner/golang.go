package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

func equipGo(ctx context.Context, site Site, t *Toolchain) error {
	lines, err := ask(ctx, site, []string{"GOTOOLCHAIN=local"}, "go", "env", "GOROOT", "GOMODCACHE", "CGO_ENABLED")
	if err != nil {
		return err
	}
	if len(lines) != 3 {
		return errors.New("go env did not name GOROOT and GOMODCACHE")
	}
	root, modules := lines[0], lines[1]
	t.install(filepath.Join(root, "bin", "go"), "api", "lib", "pkg", "src", "go.env", "VERSION")
	t.show(modules)
	// The clones that modules were made from keep their remotes, which may hold passwords.
	t.Hidden = append(t.Hidden, filepath.Join(modules, "cache", "vcs"))
	t.Env = append(t.Env, "GOMODCACHE="+modules, "GOCACHE="+filepath.Join(site.Cache, "go"), "GOPROXY=off", "CGO_ENABLED="+lines[2])
	t.pass("GOEXPERIMENT")
	return nil
}

func reportGo(_ Site, argv []string) []string {
	return slices.Insert(argv, min(2, len(argv)), "-json", "-count=1")
}

// judgeGo reads the events of "go doc test2json".
func judgeGo(run Run) Verdict {
	name := strings.NewReplacer("^", "", "$", "").Replace(after(run.Argv, "-run"))
	var text []byte
	last, subtests := "", map[string]int{}
	for line := range bytes.Lines(run.Stdout) {
		var event struct{ Action, Test, Output string }
		if json.Unmarshal(line, &event) != nil {
			event.Output = string(line)
		}
		switch {
		case event.Output != "":
			text = append(text, event.Output...)
		case event.Test == "":
		case event.Test == name:
			last = event.Action
		case strings.HasPrefix(event.Test, name+"/"):
			subtests[event.Action]++
		}
	}
	var t tally
	switch {
	case last == "skip" || last == "pass" && subtests["skip"] > 0 && subtests["pass"] == 0:
		t.skipped++
	case last == "pass":
		t.passed++
	case last == "fail" || last != "" && run.Status != 0: // a test that calls log.Fatal has no last event
		t.failed++
	}
	run.Stdout = text
	return t.verdict(run)
}
