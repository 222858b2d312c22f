package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
)

// asProgram, in the environment, makes the test binary be the command, which saves linking another.
const asProgram = "NEEDLE_TEST_AS_PROGRAM"

// An installation is the program, a home folder and a repository.
type installation struct{ program, home, repo string }

func (in installation) command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = in.repo
	cmd.Env = append(cmd.Environ(), asProgram+"=1", "HOME="+in.home, "XDG_CONFIG_HOME="+in.home, "NEEDLE_STATE="+filepath.Join(in.home, "state"))
	return cmd
}

// A process is a running server that has been greeted.
type process struct {
	*exec.Cmd
	t      *testing.T
	in     io.WriteCloser
	out    *bufio.Reader
	stderr strings.Builder
}

func (in installation) start(t *testing.T, args ...string) *process {
	p := &process{Cmd: in.command(t, in.program, append([]string{"mcp"}, args...)...), t: t}
	p.Stderr = &p.stderr
	stdout, err := p.StdoutPipe()
	require.NoError(t, err)
	p.out = bufio.NewReader(stdout)
	p.in, err = p.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	require.Contains(t, p.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}`), `"name":"needle"`)
	fmt.Fprint(p.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\r\n")
	return p
}

// request returns the next line of output, which must be the response.
func (p *process) request(method, params string) string {
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`+"\n", method, params)
	line, err := p.out.ReadString('\n')
	require.NoError(p.t, err)
	require.True(p.t, json.Valid([]byte(line)) && strings.HasPrefix(line, `{"jsonrpc":"2.0","id":7,`), line)
	return line
}

func (p *process) ask(arguments string) string {
	return p.request("tools/call", `{"name":"need_context","arguments":`+arguments+`}`)
}

// exits requires the process to write no more, and to end with a status.
func (p *process) exits(status int) {
	rest, err := io.ReadAll(p.out)
	require.NoError(p.t, err)
	assert.Empty(p.t, string(rest))
	_ = p.Wait()
	assert.Equal(p.t, status, p.ProcessState.ExitCode(), p.stderr.String())
}

func TestTheProgram(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	archive, err := os.ReadFile("../../../../testdata/fetcher.txtar")
	require.NoError(t, err)

	for name, test := range map[string]func(*testing.T, installation){
		"speaks only protocol": speaksOnlyProtocol, "ends on a signal": endsOnASignal, "ends on what is not JSON": endsOnGarbage,
		"refuses the home folder": refusesHome, "serves the Inspector": servesTheInspector,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, installation{program: program, home: t.TempDir(), repo: needletest.FromTxtar(t, string(archive)).Dir})
		})
	}
}

func speaksOnlyProtocol(t *testing.T, in installation) {
	p := in.start(t, "--json")
	for _, arguments := range []string{`null`, `"Client.Do"`, `[]`, `{"subject":7}`, `{"subject":"Do","kind":"thing"}`} {
		assert.Contains(t, p.ask(arguments), `"isError":true`)
	}
	assert.Contains(t, p.request("tools/call", `{"name":"need_context"}`), `"isError":true`)
	assert.Contains(t, p.request("tools/call", `{"name":"other"}`), `unknown tool`)
	assert.Contains(t, p.ask(`{"subject":"Client.Do"}`), `"resolution":"Miss"`)
	assert.Contains(t, p.ask(`{"subject":"Client.Do"}`), `"resolution":"ExactHit"`)
	require.NoError(t, p.in.Close())
	p.exits(0)
	assert.Empty(t, p.stderr.String())

	shared, err := in.command(t, in.program, "locate", "Client.Do").Output()
	require.NoError(t, err)
	assert.Contains(t, string(shared), "ExactHit")
}

func endsOnASignal(t *testing.T, in installation) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	p := in.start(t, "--timeout", "1ns")
	assert.Contains(t, p.ask(`{"subject":"Client.Do"}`), "longer than the limit of 1ns", "the timeout is the worker's, not the server's")
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	p.exits(0)
}

func endsOnGarbage(t *testing.T, in installation) {
	p := in.start(t)
	fmt.Fprintln(p.in, "hello")
	p.exits(2)
	assert.Contains(t, p.stderr.String(), "the MCP session failed: invalid character")
}

func refusesHome(t *testing.T, in installation) {
	repo := in.repo
	in.repo = in.home
	output, err := in.command(t, in.program, "mcp").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "name the repository with -C")

	p := in.start(t, "-C", repo)
	assert.Contains(t, p.ask(`{"subject":"Client.Do"}`), "client.go")
	require.NoError(t, p.in.Close())
	p.exits(0)
}

// In this mode the Inspector starts the server on pipes, and opens no port or browser.
func servesTheInspector(t *testing.T, in installation) {
	inspector := testrepo.Program(t, "mcp-inspector")
	inspect := func(args ...string) string {
		output, err := in.command(t, inspector, append([]string{"--cli", in.program, "mcp", "--method"}, args...)...).CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	assert.Regexp(t, `(?s)"need_context".*"submit_evidence"`, inspect("tools/list"))
	assert.Contains(t, inspect("tools/call", "--tool-name", "submit_evidence", "--tool-arg", `subject={"name":"--retries"}`, "--tool-arg",
		`flow=[{"role":"producer","path":"flags.go","symbol":"parseFlags"},{"role":"consumer","path":"client.go","symbol":"Client.Do","via":"Retries"}]`),
		`Hit: --retries`)
	assert.Contains(t, inspect("tools/call", "--tool-name", "need_context", "--tool-arg", "subject=--retries", "--tool-arg", `want=["flow"]`),
		`Hit: --retries`)
	assert.Contains(t, inspect("tools/call", "--tool-name", "need_context"), `"isError": true`)
}
