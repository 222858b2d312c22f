package cli

import (
	"runtime"
	"runtime/debug"
)

func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok || build.Main.Version == "" {
		return "(devel)"
	}
	return build.Main.Version
}

func versionReport() report {
	return report{
		value: map[string]string{"version": version(), "go": runtime.Version()},
		plain: func(p *page) { p.line("needle %s, built with %s", version(), runtime.Version()) },
	}
}
