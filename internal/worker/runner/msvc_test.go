package runner

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMSVCProjection(t *testing.T) {
	const studio, kit = "Program Files/Microsoft Visual Studio/2022/Community/VC/Tools/MSVC/", "Program Files (x86)/Windows Kits/10/Lib/"
	disk := fstest.MapFS{
		studio + "14.9.1/bin/Hostx64/x64/link.exe": {}, studio + "14.9.1/lib/x64/msvcrt.lib": {},
		studio + "14.40.2/bin/Hostx64/x64/link.exe": {}, studio + "14.40.2/lib/x64/msvcrt.lib": {},
		studio + "14.44.0/lib/x64/msvcrt.lib":    {},
		kit + "10.0.22621.0/um/x64/kernel32.lib": {}, kit + "10.0.22621.0/ucrt/x64/ucrt.lib": {},
		kit + "10.0.26100.0/ucrt/x64/ucrt.lib": {},
	}
	var found Toolchain
	require.NoError(t, found.addMSVC(disk, "D:", "amd64"))
	const tools, libraries = `D:\Program Files\Microsoft Visual Studio\2022\Community\VC\Tools\MSVC\14.40.2`, `D:\Program Files (x86)\Windows Kits\10\Lib\10.0.22621.0`
	assert.Equal(t, []string{tools + `\bin\Hostx64\x64`}, found.Path, "the newest that is whole")
	assert.Contains(t, found.Env, "LIB="+tools+`\lib\x64;`+libraries+`\ucrt\x64;`+libraries+`\um\x64`)
	assert.Contains(t, found.Env, `VCINSTALLDIR=D:\Program Files\Microsoft Visual Studio\2022\Community\VC\`)

	var none Toolchain
	assert.ErrorContains(t, none.addMSVC(disk, "D:", "arm64"), "MSVC")
	delete(disk, kit+"10.0.22621.0/um/x64/kernel32.lib")
	assert.ErrorContains(t, none.addMSVC(disk, "D:", "amd64"), "Windows SDK")
	assert.Zero(t, none)
}
