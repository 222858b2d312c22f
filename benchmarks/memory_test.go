package benchmarks

import (
	"context"
	"errors"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

// residentState names a state folder to a copy of the test binary that does nothing but serve needs.
const residentState = "NEEDLE_BENCHMARK_STATE"

// resident scans the working folder, finds some locations and tests, hits them
// many times, and prints the kernel's account of its memory.
func resident(state string) error {
	ctx := context.Background()
	n, err := needle.Open(ctx, ".", &needle.Options{StateDir: state})
	if err != nil {
		return err
	}
	defer n.Close()
	var needs []claim.Need
	for _, symbol := range []string{large.symbol, "json.Decoder.Token", "strings.Builder.Grow", "sql.DB.BeginTx", "tls.Conn.Handshake"} {
		needs = append(needs, needle.Locate(symbol), needle.Tests(symbol))
	}
	for i := range 100_000 {
		result, err := n.Resolve(ctx, needs[i%len(needs)])
		if err != nil {
			return err
		}
		if !result.Complete() {
			return errors.New(result.View)
		}
	}
	status, err := os.ReadFile("/proc/self/status")
	if err == nil {
		_, err = os.Stdout.Write(status)
	}
	return err
}

// Target: under 60 MB on the large tree.
func BenchmarkResidentMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("the resident set is read from /proc")
	}
	self, err := os.Executable()
	require.NoError(b, err)
	dir := large.dir(b)
	var status string
	for b.Loop() {
		b.Setenv(residentState, b.TempDir())
		status = run(b, dir, self)
	}
	for field, unit := range map[string]string{"VmRSS": "MB-resident", "VmHWM": "MB-peak"} {
		kilobytes, err := strconv.Atoi(regexp.MustCompile(field + `:\s+(\d+)`).FindStringSubmatch(status)[1])
		require.NoError(b, err)
		b.ReportMetric(float64(kilobytes)*1024/1e6, unit)
	}
}
