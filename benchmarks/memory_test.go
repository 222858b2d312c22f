package benchmarks

import (
	"context"
	"errors"
	"fmt"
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
	for i := 1; i <= 1_000_000; i++ {
		result, err := n.Resolve(ctx, needs[i%len(needs)])
		if err != nil {
			return err
		}
		if !result.Complete() {
			return errors.New(result.View)
		}
		if i == 100_000 || i == 1_000_000 {
			status, err := os.ReadFile("/proc/self/status")
			if err != nil {
				return err
			}
			fmt.Printf("%s", status)
		}
	}
	return nil
}

// Target: under 60 MB on the large tree and 300 MB on the huge, and no more after a million calls.
func BenchmarkResidentMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("the resident set is read from /proc")
	}
	self, err := os.Executable()
	require.NoError(b, err)
	eachTree(b, func(b *testing.B, t *tree) {
		if t.part != large.part {
			b.Skip("its subjects are in the whole distribution")
		}
		dir := t.dir(b)
		var output string
		for b.Loop() {
			b.Setenv(residentState, b.TempDir())
			output = run(b, dir, self)
		}
		// The kernel lists the peak before the present size, at each of the two moments.
		sizes := regexp.MustCompile(`Vm(?:HWM|RSS):\s+(\d+)`).FindAllStringSubmatch(output, -1)
		for i, unit := range map[int]string{1: "MB-after-100k", 2: "MB-peak", 3: "MB-after-1M"} {
			kilobytes, err := strconv.Atoi(sizes[i][1])
			require.NoError(b, err)
			b.ReportMetric(float64(kilobytes)*1024/1e6, unit)
		}
	})
}
