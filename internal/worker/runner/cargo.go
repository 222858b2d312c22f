package runner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func equipCargo(_ context.Context, site Site, t *Toolchain) error {
	cargo, err := Installed(site.Root, "cargo")
	if err != nil {
		return err
	}
	if rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), inHome(".rustup")); exists(filepath.Join(rustup, "toolchains")) {
		// Its proxies pick a toolchain inside the sandbox, where the project's rust-toolchain.toml can do no harm.
		settings := filepath.Join(rustup, "settings.toml")
		t.mount(filepath.Join(rustup, "toolchains"), settings)
		t.Files, _ = filepath.Glob(filepath.Join(rustup, "toolchains", "*", "bin", "rustc"))
		t.Files = append(t.Files, settings)
		t.Env = append(t.Env, "RUSTUP_HOME="+rustup, "RUSTUP_AUTO_INSTALL=0")
		t.forwardEnv("RUSTUP_TOOLCHAIN")
	}
	t.install(cargo, "lib", "libexec")

	// Cargo locks its home and unpacks crates there, so it gets a new home that shares only the
	// downloads.
	userHome, ours := cmp.Or(os.Getenv("CARGO_HOME"), inHome(".cargo")), filepath.Join(site.Home, ".cargo")
	for _, folder := range []string{"registry/index", "registry/cache", "git/db"} {
		t.mountAt(filepath.Join(userHome, folder), filepath.Join(ours, folder))
	}
	t.cache("crates", filepath.Join(ours, "registry", "src"))
	t.cache("clones", filepath.Join(ours, "git", "checkouts"))
	t.Env = append(t.Env, "CARGO_HOME="+ours, "CARGO_TARGET_DIR="+t.cache("target", filepath.Join(site.Home, "target")),
		"CARGO_NET_OFFLINE=true", "CARGO_TERM_COLOR=never")
	if runtime.GOOS == "windows" {
		drive := cmp.Or(os.Getenv("SystemDrive"), "C:")
		if err := t.addMSVC(os.DirFS(drive+`\`), drive, runtime.GOARCH); err != nil {
			return err
		}
	}
	return copyRegistries(filepath.Join(userHome, "config.toml"), ours)
}

// copyRegistries copies only the registry addresses from the user's settings, since Cargo names its
// download folders after them.
func copyRegistries(settings, home string) error {
	type registry struct {
		Index       string `toml:"index,omitempty"`
		Registry    string `toml:"registry,omitempty"`
		ReplaceWith string `toml:"replace-with,omitempty"`
	}
	var kept struct {
		Source     map[string]registry `toml:"source,omitempty"`
		Registries map[string]registry `toml:"registries,omitempty"`
	}
	content, _ := os.ReadFile(settings) // most users have none
	if err := toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &kept); err != nil {
		return fmt.Errorf("%s: %w", settings, err)
	}
	for _, table := range []map[string]registry{kept.Source, kept.Registries} {
		for name, r := range table {
			address, err := url.Parse(cmp.Or(r.Index, r.Registry))
			if err != nil || address.User != nil && address.Scheme != "ssh" || r == (registry{}) {
				delete(table, name)
			}
		}
	}
	content, err := toml.Marshal(kept)
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, "config.toml"), content, 0o600)
}

// reportCargo adds nothing: libtest's JSON needs a nightly compiler.
func reportCargo(_ Site, argv []string) []string { return argv }

func splitCargo(argv []string) (rest []string, selector string) { return without(argv, "--exact") }

func joinCargo(rest, selectors []string) []string {
	return append(append(rest, "--exact"), selectors...)
}

func selectsCargo(_ Run, selector string) func(testCase) bool {
	return func(c testCase) bool { return c.titles[0] == selector }
}

// readCargo parses libtest's output for one target. It stops at the failed tests' own output, which may imitate the
// list of results.
func readCargo(run Run) (r report) {
	_, listed, started := strings.Cut("\n"+string(run.Stdout), "\nrunning ")
	listed, printed, _ := strings.Cut(listed, "\nfailures:\n")
	outcomes := map[string]outcome{"ok": passed, "FAILED": failed, "ignored": skipped}
	for _, found := range regexp.MustCompile(`(?m)^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:,.*)?$`).FindAllStringSubmatch(listed, -1) {
		r.cases = append(r.cases, testCase{titles: found[1:2], outcome: outcomes[found[2]]})
	}
	if _, name := splitCargo(run.Plans[0]); len(r.cases) == 0 && strings.HasPrefix(listed, "1 test\n") && len(run.Plans) == 1 {
		// A child process printed in the middle of the test's line, or the test has no result.
		c := testCase{titles: []string{name}, outcome: unfinished}
		if printed != "" {
			c.outcome = failed
		} else if strings.Contains(listed, "\ntest result: ok. 1 passed;") {
			c.outcome = passed
		}
		r.cases = append(r.cases, c)
	}
	for i, c := range r.cases {
		if _, output, ok := strings.Cut(printed, "---- "+c.titles[0]+" stdout ----\n"); ok {
			output = regexp.MustCompile(`\n(---- |failures:\n)`).Split(output, 2)[0]
			r.cases[i].detail = output[max(0, strings.Index(output, "panicked at ")):]
		}
	}
	r.unbuilt = !started
	return r
}
