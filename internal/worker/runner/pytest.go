package runner

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/worker/sandbox"
)

// pytestPlugin is the name by which pytest imports pytestSource.
const pytestPlugin = "needle_report"

//go:embed needle_report.py
var pytestSource []byte

// wherePython prints the interpreter, its prefix, the packages that were installed for the user alone, and those for all.
const wherePython = "import site, sys; print(sys.executable, sys.prefix, site.getusersitepackages(), *site.getsitepackages(), sep='\\n')"

func equipPytest(ctx context.Context, site Site, t *Toolchain) error {
	environment := site.virtualEnvironment()
	for _, folder := range site.environments() { // creating one later changes the dependencies
		t.Dependencies = append(t.Dependencies, filepath.Join(folder, "pyvenv.cfg"))
	}
	if environment == "" {
		lines, err := queryProgram(ctx, site, site.pyenvVersion(), "python3", "-I", "-c", wherePython)
		if err != nil {
			return err
		}
		if len(lines) < 3 {
			return errors.New("python3 did not say where it is installed")
		}
		if environment = lines[1]; !isVirtual(environment) {
			environment = ""
			t.install(lines[0], "lib", "lib64", "include")
			t.mount(lines[2])
			t.Dependencies = append(t.Dependencies, lines[2:]...)
			t.Env = append(t.Env, "PYTHONUSERBASE="+filepath.Join(lines[2], "..", "..", ".."))
		}
	}
	if environment != "" {
		if err := t.addVirtual(site, environment); err != nil {
			return err
		}
	}
	// python -m puts the working folder before any installed copy of the project, but not its src folder.
	plugins := filepath.Join(site.Home, "plugins")
	imports := plugins
	if source := filepath.Join(site.Tree, site.Cwd, "src"); exists(source) && !exists(filepath.Join(source, "__init__.py")) {
		imports = source + string(os.PathListSeparator) + plugins
	}
	t.Env = append(t.Env, "PYTHONPATH="+imports, "NEEDLE_REPORT="+filepath.Join(site.Home, eventReport))
	if site.Root != "" && !site.Bare {
		// An editable install names the worktree by its path. There it finds the copy instead.
		t.mountAt(site.Tree, site.Root)
	}
	return errors.Join(os.Mkdir(plugins, 0o700), os.WriteFile(filepath.Join(plugins, pytestPlugin+".py"), pytestSource, 0o600))
}

func pytestInProject(root string) string {
	found, _ := fs.Glob(os.DirFS(root), "*venv/lib/python*/site-packages/pytest")
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

func isVirtual(folder string) bool { return exists(filepath.Join(folder, "pyvenv.cfg")) }

// environments lists where the project may have a virtual environment, the nearest first.
func (s Site) environments() (folders []string) {
	for _, folder := range s.upwards() {
		folders = append(folders, filepath.Join(s.Root, folder, ".venv"), filepath.Join(s.Root, folder, "venv"))
	}
	return folders
}

// Local returns a plan's command as it is to be run in a worktree: with the Python that Needle itself runs it with.
func Local(root, cwd string, argv []string) []string {
	if len(argv) < 3 || argv[2] != "pytest" || argv[0] != "python3" && argv[0] != "python" {
		return argv
	}
	environment := Site{Root: root, Cwd: cwd}.virtualEnvironment()
	if environment == "" {
		return argv
	}
	program := filepath.Join(environment, "bin", "python3")
	if argv[0] == "python" {
		program = filepath.Join(environment, "Scripts", "python.exe")
	}
	if _, ours := sandbox.Below(root, environment); ours {
		program, _ = filepath.Rel(filepath.Join(root, cwd), program)
	}
	return slices.Concat([]string{program}, argv[1:])
}

// virtualEnvironment returns the project's own, or else the active one.
func (s Site) virtualEnvironment() string {
	for _, folder := range append(s.environments(), os.Getenv("VIRTUAL_ENV")) {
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
	settings := readReport(environment, "pyvenv.cfg")
	if line := regexp.MustCompile(`(?m)^home *= *(.*?)\r?$`).FindSubmatch(settings); line != nil {
		home = string(line[1])
	}
	if _, copied := sandbox.Below(resolve(environment), program); copied {
		program = resolve(filepath.Join(home, "python3"))
	}
	if rest, ours := sandbox.Below(site.Root, environment); ours && exists(filepath.Join(site.Tree, rest)) {
		// Git does not ignore it, so it is in the copy. The repository controls its links, so they must
		// lead to an installed Python and nowhere else.
		if _, own := sandbox.Below(site.Root, program); own || !exists(program) || !strings.HasPrefix(filepath.Base(program), "python") {
			return errors.New(rest + " does not lead to an installed Python; recreate it, and add it to .gitignore")
		}
	} else {
		for _, name := range []string{"bin", "lib", "lib64", "include", "share", "pyvenv.cfg"} {
			t.mountAt(filepath.Join(environment, name), filepath.Join(environment, name))
		}
		if resolve(home) != home && resolve(home) == filepath.Dir(program) {
			t.mount(home, filepath.Join(filepath.Dir(home), "lib"))
		}
	}
	t.install(program, "lib", "lib64", "include")
	t.Dependencies = append(t.Dependencies, filepath.Join(environment, "lib"))
	if regexp.MustCompile(`(?mi)^include-system-site-packages *= *true`).Match(settings) {
		for _, lib := range []string{"lib", "lib64", "local/lib"} {
			shared, _ := filepath.Glob(filepath.Join(program, "..", "..", lib, "python3*", "*-packages"))
			t.Dependencies = append(t.Dependencies, shared...)
		}
	}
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

func reportPytest(_ Site, argv []string) []string { return append(argv, "-p", pytestPlugin) }

func splitPytest(argv []string) (rest []string, selector string) {
	if last := len(argv) - 1; strings.Contains(argv[last], "::") {
		return slices.Clone(argv[:last]), argv[last]
	}
	return argv, ""
}

func joinPytest(rest, selectors []string) []string { return append(rest, selectors...) }

// selectsPytest allows for a rootdir above the working folder. A module that is skipped whole is one case.
func selectsPytest(_ Run, selector string) func(testCase) bool {
	selector = strings.TrimPrefix(selector, "./")
	file, names, _ := strings.Cut(selector, "::")
	return func(c testCase) bool {
		itsFile, itsNames, inside := strings.Cut(c.titles[0], "::")
		return strings.HasSuffix("/"+itsFile, "/"+file) && (!inside || isCaseOf(itsNames, names))
	}
}
