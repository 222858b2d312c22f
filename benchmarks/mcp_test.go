package benchmarks

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Target: under 300 µs, from writing a request to a real server to reading its reply.
// The client parses nothing. A ping, timed in the same run, is what the pipes and the SDK cost alone.
func BenchmarkMCPHit(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		request := mcpServer(b, t.dir(b), b.TempDir())
		call := fmt.Sprintf(`{"name":"need_context","arguments":{"subject":%q,"want":["location"]}}`, t.symbol)
		request("tools/call", call, "missing: none")

		var hits, pings []time.Duration
		for b.Loop() {
			hits = append(hits, request("tools/call", call, "ExactHit"))
		}
		for range min(len(hits), 1000) {
			pings = append(pings, request("ping", "{}", "result"))
		}
		b.ReportMetric(float64(median(hits).Microseconds()), "median-µs")
		b.ReportMetric(float64(median(hits))/float64(median(pings)), "x-ping")
	})
}

// mcpServer starts a real server, and returns a function that times one request, whose reply must hold some text.
func mcpServer(b *testing.B, dir, state string) func(method, params, want string) time.Duration {
	server := exec.Command(cli(b), "mcp", "--state", state, "-C", dir)
	in, err := server.StdinPipe()
	require.NoError(b, err)
	stdout, err := server.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, server.Start())
	b.Cleanup(func() {
		require.NoError(b, in.Close())
		require.NoError(b, server.Wait())
	})

	out, id := bufio.NewReaderSize(stdout, 1<<16), 0
	request := func(method, params, want string) time.Duration {
		id++
		start := time.Now()
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		if reply, err := out.ReadSlice('\n'); err != nil || !bytes.Contains(reply, []byte(want)) {
			b.Fatal(string(reply), err)
		}
		return time.Since(start)
	}
	request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"benchmark","version":"1"}}`, "needle")
	_, err = io.WriteString(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	require.NoError(b, err)
	return request
}
