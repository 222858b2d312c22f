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
		t.show(filepath.Join(rustup, "toolchains"), settings)
		t.Files, _ = filepath.Glob(filepath.Join(rustup, "toolchains", "*", "bin", "rustc"))
		t.Files = append(t.Files, settings)
		t.Env = append(t.Env, "RUSTUP_HOME="+rustup, "RUSTUP_AUTO_INSTALL=0")
		t.pass("RUSTUP_TOOLCHAIN")
	}
	t.install(cargo, "lib", "libexec")

	// Cargo locks its home and unpacks crates there, so it gets a new one that holds only the downloads.
	theirs, ours := cmp.Or(os.Getenv("CARGO_HOME"), inHome(".cargo")), filepath.Join(site.Home, ".cargo")
	for _, folder := range []string{"registry/index", "registry/cache", "git/db"} {
		t.showAt(filepath.Join(theirs, folder), filepath.Join(ours, folder))
	}
	t.Env = append(t.Env, "CARGO_HOME="+ours, "CARGO_TARGET_DIR="+filepath.Join(site.Cache, "cargo"),
		"CARGO_NET_OFFLINE=true", "CARGO_TERM_COLOR=never")
	if runtime.GOOS == "windows" {
		drive := cmp.Or(os.Getenv("SystemDrive"), "C:")
		if err := t.addMSVC(os.DirFS(drive+`\`), drive, runtime.GOARCH); err != nil {
			return err
		}
	}
	return copyRegistries(filepath.Join(theirs, "config.toml"), ours)
}

// copyRegistries keeps only the addresses from a user's settings: Cargo files its downloads under them.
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

// judgeCargo reads libtest's last summary. With --exact and one target, it counts no other test.
func judgeCargo(run Run) Verdict {
	var t tally
	summaries := regexp.MustCompile(`(?m)^test result: \w+\. (\d+ passed; \d+ failed; \d+) ignored;`).FindAllSubmatch(run.Stdout, -1)
	// A name may be followed by "- should panic".
	named := bytes.Contains(run.Stdout, []byte("\ntest "+after(run.Argv, "--exact")+" "))
	if named && len(summaries) > 0 {
		_, _ = fmt.Sscanf(string(summaries[len(summaries)-1][1]), "%d passed; %d failed; %d", &t.passed, &t.failed, &t.skipped)
	} else if bytes.Contains(run.Stdout, []byte("\nrunning 1 test\n")) {
		t.broken = "the test's process ended before it reported a result"
	}
	return t.verdict(run)
}
