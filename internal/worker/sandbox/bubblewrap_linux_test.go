package sandbox_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/worker/sandbox"
)

func shell(script string, output io.Writer) sandbox.Spec {
	return sandbox.Spec{Argv: []string{"sh", "-c", script}, Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, Stdout: output}
}

func TestOnlyWhatIsShownIsSeen(t *testing.T) {
	testrepo.Program(t, "bwrap")
	files := testrepo.Plain(t, "-- shown/a --\nopen\n-- shown/token --\ncanary\n-- shown/private/b --\ncanary\n"+
		"-- shown/private/lent/c --\nlent\n-- other/d --\ncanary\n")
	var output strings.Builder
	spec := shell("grep -rh . "+files.Dir+" | sort; touch "+files.Path("shown/new")+" || exit 7", &output)
	spec.Mounts = sandbox.Show(files.Path("shown/private/lent"), files.Path("shown"), files.Path("missing"))
	spec.Hidden = []string{files.Path("shown/token"), files.Path("shown/private"), files.Path("shown/private/b")}
	status, err := sandbox.Bubblewrap{}.Run(t.Context(), spec)
	require.NoError(t, err)
	assert.Equal(t, 7, status)
	assert.Equal(t, "lent\nopen\n", output.String())
}

func TestAMissingProgramHasNoStatus(t *testing.T) {
	testrepo.Program(t, "bwrap")
	_, err := sandbox.Bubblewrap{}.Run(t.Context(), sandbox.Spec{Argv: []string{"/no-such-program"}, Dir: "/"})
	assert.ErrorIs(t, err, sandbox.ErrNotStarted)
}

func TestTheSandboxDiesWithItsParent(t *testing.T) {
	testrepo.Program(t, "bwrap")
	if os.Getenv("BE_THE_PARENT") != "" {
		_, err := sandbox.Bubblewrap{}.Run(t.Context(), shell("trap '' TERM; setsid env -i sleep 6000 & echo started; wait", os.Stdout))
		t.Fatal(err)
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	pipe, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	output := bufio.NewReader(pipe)
	line, err := output.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "started\n", line)
	require.NoError(t, parent.Process.Kill())
	_, err = output.ReadByte()
	assert.ErrorIs(t, err, io.EOF, "the pipe closes only when every process has ended")
	assert.Error(t, parent.Wait())
}
