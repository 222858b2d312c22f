package runner

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/worker/sandbox"
)

// addMSVC adds the newest complete MSVC and Windows SDK on a drive, as vcvarsall would. It reads
// only disk, and adds nothing unless it finds both.
func (t *Toolchain) addMSVC(disk fs.FS, drive, goarch string) error {
	arch := map[string]string{"amd64": "x64", "386": "x86", "arm64": "arm64"}[goarch]
	bin := "bin/Host" + arch + "/" + arch
	tools := newest(disk, "Program Files*/Microsoft Visual Studio/*/*/VC/Tools/MSVC/*", bin+"/link.exe", "lib/"+arch+"/msvcrt.lib")
	libraries := newest(disk, "Program Files*/Windows Kits/10/Lib/*", "um/"+arch+"/kernel32.lib", "ucrt/"+arch+"/ucrt.lib")
	if tools == "" || libraries == "" {
		return errors.New("on Windows, Cargo needs the MSVC build tools and a Windows SDK for " + goarch)
	}
	kit := path.Dir(path.Dir(libraries))
	headers := kit + "/Include/" + path.Base(libraries)
	windows := func(paths ...string) string {
		return drive + `\` + strings.ReplaceAll(strings.Join(paths, ";"+drive+"/"), "/", `\`)
	}
	t.Path = append(t.Path, windows(tools+"/"+bin))
	t.Mounts = append(t.Mounts, sandbox.Show(windows(tools), windows(kit))...)
	t.Env = append(t.Env,
		"VCINSTALLDIR="+windows(path.Join(tools, "../../..")+"/"),
		"VSCMD_ARG_TGT_ARCH="+arch,
		"LIB="+windows(tools+"/lib/"+arch, libraries+"/ucrt/"+arch, libraries+"/um/"+arch),
		"INCLUDE="+windows(tools+"/include", headers+"/ucrt", headers+"/um", headers+"/shared"))
	return nil
}

// newest returns the highest-versioned folder that matches a pattern and contains all the given files.
func newest(disk fs.FS, pattern string, files ...string) string {
	folders, _ := fs.Glob(disk, pattern)
	folders = slices.DeleteFunc(folders, func(folder string) bool {
		return slices.ContainsFunc(files, func(file string) bool {
			_, err := fs.Stat(disk, folder+"/"+file)
			return err != nil
		})
	})
	if len(folders) == 0 {
		return ""
	}
	return slices.MaxFunc(folders, func(a, b string) int { return slices.Compare(version(a), version(b)) })
}

func version(folder string) (numbers []int) {
	for part := range strings.SplitSeq(path.Base(folder), ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
