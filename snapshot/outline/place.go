package outline

import "strings"

// place marks the files that are not the program's own source, by where they are kept.
func (u *Unit) place() {
	// Declarations of what another file defines, and bundles of it, count only where nothing else does.
	for _, ending := range [...]string{".d.ts", ".pyi", ".min.js"} {
		u.Foreign = u.Foreign || strings.HasSuffix(u.Path, ending)
	}
	for name := range strings.SplitSeq(folder(u.Path), "/") {
		switch name {
		case "testdata", "__fixtures__", "test-d":
			u.Test, u.Foreign = true, true
		case "vendor", "_vendor", "vendored", "third_party", "node_modules", ".yarn", "site-packages":
			u.Foreign = true
		}
	}
}
