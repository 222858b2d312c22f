package folders

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/needle/needle/internal/limits"
)

// Under writes an absolute path inside root from root instead, and leaves any other as it is.
// It takes the real path of the root. Another path may reach it through symlinks.
func Under(root, name string) string {
	if rest, ok := below(root, name); ok {
		return "." + filepath.ToSlash(rest)
	}
	if !filepath.IsAbs(name) || len(name) > limits.MaxText || filepath.VolumeName(name) != filepath.VolumeName(root) {
		return name
	}
	// The shortest start that leads inside is taken, so that no link of the repository's own is followed.
	for end := len(filepath.VolumeName(name)) + 2; end <= len(name); end++ {
		if end < len(name) && !os.IsPathSeparator(name[end]) {
			continue
		}
		resolved, err := filepath.EvalSymlinks(name[:end])
		if err != nil {
			break
		}
		if rest, ok := below(root, resolved); ok {
			return "." + filepath.ToSlash(rest+name[end:])
		}
	}
	return name
}

// below returns what follows root in a path that is root or inside it.
func below(root, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, root)
	return rest, ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

// Clean returns a path from the repository's root in its shortest form,
// with "" for the root itself. It refuses one that leads outside.
func Clean(name string) (string, error) {
	if len(name) > limits.MaxText {
		return "", fmt.Errorf("a path has %d bytes; the limit is %d", len(name), limits.MaxText)
	}
	if name == "" {
		return "", nil
	}
	clean := path.Clean(name)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("path %q is outside the repository: give it from the repository's root", name)
	}
	if clean == "." {
		return "", nil
	}
	return clean, nil
}
