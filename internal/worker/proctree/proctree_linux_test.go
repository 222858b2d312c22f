package proctree_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/worker/proctree"
)

// stubborn starts children that hold the pipes, ignore SIGTERM, leave the
// session and drop the environment. It prints their numbers on one line.
const stubborn = `trap '' TERM; sleep 600 & a=$!; setsid sleep 600 & b=$!; env -i sleep 600 & echo $$ $a $b $!; `

func firstLine(t *testing.T, output io.Reader) []string {
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	pids := strings.Fields(line)
	require.Len(t, pids, 4)
	return pids
}

func requireGone(t *testing.T, pids []string) {
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}, 30*time.Second, time.Millisecond, "process %s is left", pid)
	}
}

func TestCancellingEndsTheTree(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	cmd := exec.Command("sh", "-c", stubborn+"wait")
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	tree, err := proctree.Start(ctx, cmd)
	require.NoError(t, err)
	pids, cause := firstLine(t, output), errors.New("enough")
	cancel(cause)
	assert.ErrorIs(t, tree.Wait(), cause)
	requireGone(t, pids)
}

func TestWaitReturnsThoughAChildKeepsThePipes(t *testing.T) {
	var output strings.Builder
	cmd := exec.Command("sh", "-c", stubborn)
	cmd.Stdout = &output
	require.NoError(t, proctree.Run(t.Context(), cmd))
	requireGone(t, firstLine(t, strings.NewReader(output.String())))
}

func TestFailuresAreReported(t *testing.T) {
	assert.ErrorIs(t, proctree.Run(t.Context(), exec.Command("no-such-program")), exec.ErrNotFound)
	assert.EqualError(t, proctree.Run(t.Context(), exec.Command("sh", "-c", "exit 3")), "exit status 3")
}

func TestTheTreeDiesWithItsParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := exec.Command("sh", "-c", stubborn+"wait")
		cmd.Stdout = os.Stdout
		fmt.Println(proctree.Run(t.Context(), cmd))
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	pids := firstLine(t, output)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	requireGone(t, pids)
}
