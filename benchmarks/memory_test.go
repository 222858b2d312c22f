package benchmarks

import (
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Target: under 60 MB on the large tree and 300 MB on the huge, and no more after a million calls.
func BenchmarkResidentMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("the resident set is read from /proc")
	}
	program := build(b, "./resident")
	eachTree(b, func(b *testing.B, t *tree) {
		if t.part != large.part {
			b.Skip("its subjects are in the whole distribution")
		}
		dir := t.dir(b)
		var output string
		for b.Loop() {
			output = run(b, dir, program, b.TempDir())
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
