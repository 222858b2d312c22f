package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/needle/needle/internal/sandbox"
)

const junitReport = "needle-report.xml"

// wherePython prints the interpreter, its prefix, and the packages that were installed for the user alone.
const wherePython = "import site, sys; print(sys.executable, sys.prefix, site.getusersitepackages(), sep='\\n')"

func equipPython(ctx context.Context, site Site, t *Toolchain) error {
	environment := site.virtualEnvironment()
	if environment == "" {
		lines, err := ask(ctx, site, site.pyenvVersion(), "python3", "-I", "-c", wherePython)
		if err != nil {
			return err
		}
		if len(lines) != 3 {
			return errors.New("python3 did not say where it is installed")
		}
		if environment = lines[1]; !isVirtual(environment) {
			environment = ""
			t.install(lines[0], "lib", "lib64", "include")
			t.show(lines[2])
			t.Env = append(t.Env, "PYTHONUSERBASE="+filepath.Join(lines[2], "..", "..", ".."))
		}
	}
	if environment != "" {
		if err := t.addVirtual(site, environment); err != nil {
			return err
		}
	}
	// python -m puts the working folder before any installed copy of the project, but not its src folder.
	if source := filepath.Join(site.Tree, site.Cwd, "src"); exists(source) && !exists(filepath.Join(source, "__init__.py")) {
		t.Env = append(t.Env, "PYTHONPATH="+source)
	}
	if site.Root != "" && !site.Bare {
		// An editable install names the worktree by its path. There it finds the copy instead.
		t.showAt(site.Tree, site.Root)
	}
	return nil
}

func pytestInProject(root string) string {
	found, _ := fs.Glob(os.DirFS(root), "*venv/lib/python*/site-packages/pytest")
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

func isVirtual(folder string) bool { return exists(filepath.Join(folder, "pyvenv.cfg")) }

// virtualEnvironment returns the project's own, or else the active one.
func (s Site) virtualEnvironment() string {
	var folders []string
	for _, folder := range s.upwards() {
		folders = append(folders, filepath.Join(s.Root, folder, ".venv"), filepath.Join(s.Root, folder, "venv"))
	}
	for _, folder := range append(folders, os.Getenv("VIRTUAL_ENV")) {
		if _, ours := sandbox.Below(s.Root, folder); filepath.IsAbs(folder) && isVirtual(folder) && (!ours || !s.Bare) {
			return folder
		}
	}
	return ""
}

func (t *Toolchain) addVirtual(site Site, environment string) error {
	bin := filepath.Join(environment, "bin")
	t.Path, t.Env = append(t.Path, bin), append(t.Env, "VIRTUAL_ENV="+environment)
	// Its interpreter is a link to the one that it was made from, or a copy of it.
	program, home := resolve(filepath.Join(bin, "python3")), ""
	if line := regexp.MustCompile(`(?m)^home *= *(.*?)\r?$`).FindSubmatch(readReport(environment, "pyvenv.cfg")); line != nil {
		home = string(line[1])
	}
	if _, copied := sandbox.Below(resolve(environment), program); copied {
		program = resolve(filepath.Join(home, "python3"))
	}
	if rest, ours := sandbox.Below(site.Root, environment); ours && exists(filepath.Join(site.Tree, rest)) {
		// Git does not ignore it, so the copy has it. The repository may have
		// chosen its links, so they may lead to nothing but an installed Python.
		if _, own := sandbox.Below(site.Root, program); own || !exists(program) || !strings.HasPrefix(filepath.Base(program), "python") {
			return errors.New(rest + " does not lead to an installed Python; make it again, and have git ignore it")
		}
	} else {
		for _, name := range []string{"bin", "lib", "lib64", "include", "share", "pyvenv.cfg"} {
			t.showAt(filepath.Join(environment, name), filepath.Join(environment, name))
		}
		if resolve(home) != home && resolve(home) == filepath.Dir(program) {
			t.show(home, filepath.Join(filepath.Dir(home), "lib"))
		}
	}
	t.install(program, "lib", "lib64", "include")
	return nil
}

// pyenvVersion returns the project's choice of Python, if it is a plain name.
func (s Site) pyenvVersion() []string {
	for _, folder := range s.upwards() {
		if name := regexp.MustCompile(`^\w[\w.-]{0,63}`).Find(readReport(s.Tree, filepath.Join(folder, ".python-version"))); name != nil {
			return []string{"PYENV_VERSION=" + string(name)}
		}
	}
	return nil
}

func reportPytest(site Site, argv []string) []string {
	return append(argv, "--junitxml="+filepath.Join(site.Home, junitReport))
}

func judgePytest(run Run) Verdict {
	var t tally
	file, selected, _ := strings.Cut(run.Argv[len(run.Argv)-1], "::")
	names := append([]string{strings.TrimSuffix(filepath.Base(file), ".py")}, strings.Split(selected, "::")...)
	class, test := strings.Join(names[:len(names)-1], "."), names[len(names)-1]
	for _, c := range testCases(readReport(run.Home, junitReport)) {
		switch {
		case c.Class == "" && c.Skipped != nil: // the whole module
			t.skipped++
		case !c.is(test) || !strings.HasSuffix("."+c.Class, "."+class):
		case c.Error != nil && c.Failure == nil:
			t.broken = "a fixture of the test failed: " + Complaint([]byte(c.Error.Message), nil)
		default:
			t.count(c)
		}
	}
	return t.verdict(run)
}
