package sandbox

import (
	"context"
	"fmt"
	"os"
	"time"
)

const maxProcesses = 256

// limitProcesses counts the sandbox's own /proc. A resource limit would not bind root, and would count threads.
func limitProcesses(ctx context.Context, pid int, stop context.CancelCauseFunc) {
	proc := fmt.Sprintf("/proc/%d/root/proc", pid)
	outer, _ := os.Stat("/proc")
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Until the sandbox is set up, its /proc is still the machine's.
		if inner, err := os.Stat(proc); err != nil || os.SameFile(inner, outer) {
			continue
		}
		entries, _ := os.ReadDir(proc)
		count := 0
		for _, entry := range entries {
			if first := entry.Name()[0]; first >= '0' && first <= '9' {
				count++
			}
		}
		if count > maxProcesses {
			stop(fmt.Errorf("it had more than %d processes at once", maxProcesses))
		}
	}
}
