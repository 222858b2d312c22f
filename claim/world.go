package claim

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

// A World is the platform and the build tags or features for which evidence
// is true. It selects among per-platform declarations. Empty fields mean the host's.
type World struct {
	OS   string   `json:"os,omitempty"`
	Arch string   `json:"arch,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

// Normalize fills in the host's platform and sorts the tags. It refuses an
// unknown platform, which would silently select no platform's declarations.
func (w World) Normalize() (World, error) {
	var err error
	if w.OS != "" {
		w.OS, err = lists.OneOf("operating system", w.OS, []string{"aix", "android", "darwin", "dragonfly", "freebsd",
			"illumos", "ios", "js", "linux", "netbsd", "openbsd", "plan9", "solaris", "wasip1", "windows", "zos"})
		if err != nil {
			return w, err
		}
	}
	if w.Arch != "" {
		w.Arch, err = lists.OneOf("architecture", w.Arch, []string{"386", "amd64", "arm", "arm64", "loong64", "mips",
			"mips64", "mips64le", "mipsle", "ppc64", "ppc64le", "riscv64", "s390x", "wasm"})
		if err != nil {
			return w, err
		}
	}
	w.OS, w.Arch = cmp.Or(w.OS, runtime.GOOS), cmp.Or(w.Arch, runtime.GOARCH)
	if len(w.Tags) == 0 {
		w.Tags = nil
		return w, nil
	}
	w.Tags = slices.Compact(slices.Sorted(slices.Values(w.Tags)))
	for _, tag := range w.Tags {
		if tag == "" || len(tag) > limits.MaxText || strings.ContainsAny(tag, " \t\r\n,!\"'") {
			return w, fmt.Errorf("%q is not a build tag", tag)
		}
	}
	return w, nil
}

// Equal reports whether two normalised worlds are one.
func (w World) Equal(other World) bool {
	return w.OS == other.OS && w.Arch == other.Arch && slices.Equal(w.Tags, other.Tags)
}

// String returns OS/ARCH, then any tags.
func (w World) String() string {
	return strings.Join(append([]string{w.OS + "/" + w.Arch}, w.Tags...), "+")
}
