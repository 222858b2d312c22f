package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

func versionReport() report {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(build.Main.Version, version)
	}
	return report{
		value: map[string]string{"version": version, "go": runtime.Version()},
		plain: func(p *page) { p.line("needle %s, built with %s", version, runtime.Version()) },
	}
}
