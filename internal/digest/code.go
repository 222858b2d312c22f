package digest

import (
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Code returns a digest of the source files that a package has embedded, other than its tests.
// A cache that is keyed by it is left behind whenever the code that fills it changes.
func Code(packages ...fs.FS) string {
	sum, buffer := xxhash.New(), make([]byte, 16<<10)
	for _, files := range packages {
		// Embedded files cannot fail to be read.
		_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
				file, _ := files.Open(name)
				_, _ = io.CopyBuffer(sum, file, buffer)
			}
			return nil
		})
	}
	return strconv.FormatUint(sum.Sum64(), 16)
}
