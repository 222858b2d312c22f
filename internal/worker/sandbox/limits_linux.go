package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	maxProcesses = 256
	defaultDisk  = 8 << 30
	// By default a command gets memoryPerCPU for each processor, as builds run that many compilers.
	memoryPerCPU = 2 << 30
)

// A meter measures one sandbox from outside. A resource limit would not bind root, would count threads and
// reserved addresses, and would apply to each process separately; and a control group needs privileges.
type meter struct {
	// root is the sandbox's own root folder, and folders are those that it may write to.
	root    string
	folders []string
	// memory and disk are the limits.
	memory, disk int64
	// stored is the size of the folders at the start.
	stored int64
	// Walking the folders is put off until the disk's free space falls below this.
	lowWater int64
}

func newMeter(spec Spec) *meter {
	m := &meter{memory: spec.Memory, disk: spec.Disk}
	for _, mount := range spec.Mounts {
		if mount.Writable {
			m.folders = append(m.folders, mount.Source)
		}
	}
	var machine syscall.Sysinfo_t
	if m.memory == 0 && syscall.Sysinfo(&machine) == nil {
		m.memory = min(int64(machine.Totalram)*int64(machine.Unit)/2, int64(max(2, runtime.NumCPU()))*memoryPerCPU)
	}
	if m.folders != nil {
		free, _ := space(m.folders[0])
		if m.disk == 0 {
			m.disk = min(defaultDisk, free/2)
		}
		m.stored, m.lowWater = Size(m.folders...), free-m.disk
	}
	return m
}

// enforce stops the sandbox that a process leads once it is past a limit.
func (m *meter) enforce(ctx context.Context, pid int, stop context.CancelCauseFunc) {
	m.root = fmt.Sprintf("/proc/%d/root", pid)
	outer, _ := os.Stat("/proc")
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Until the sandbox is set up, its /proc is still the machine's.
		if inner, err := os.Stat(m.root + "/proc"); err != nil || os.SameFile(inner, outer) {
			continue
		}
		switch processes, _ := filepath.Glob(m.root + "/proc/[0-9]*"); {
		case len(processes) > maxProcesses:
			stop(fmt.Errorf("it had more than %d processes at once", maxProcesses))
		case m.overMemory(processes):
			stop(fmt.Errorf("it used more than %d MB of memory", m.memory>>20))
		case m.overDisk(processes, tick%100 == 0): // others may have freed space meanwhile
			stop(fmt.Errorf("it wrote more than %d MB to disk", m.disk>>20))
		}
	}
}

// overMemory counts the files in /dev too, which is a tmpfs.
func (m *meter) overMemory(processes []string) bool {
	_, inFiles := space(m.root + "/dev")
	sum := func(file, fields string) int64 {
		total, line := inFiles, regexp.MustCompile(`(?m)^(?:`+fields+`):\s+(\d+) kB`)
		for _, process := range processes {
			text, _ := os.ReadFile(process + file) // it may have ended
			for _, found := range line.FindAllSubmatch(text, -1) {
				size, _ := strconv.ParseInt(string(found[1]), 10, 64)
				total += size << 10
			}
		}
		return total
	}
	// The first figure is cheap, and counts a page again for each fork that shares it.
	return sum("/status", "RssAnon|RssShmem|VmSwap") > m.memory && sum("/smaps_rollup", "Pss|SwapPss") > m.memory
}

// overDisk counts the files that are open and deleted too.
func (m *meter) overDisk(processes []string, anyway bool) bool {
	if m.folders == nil {
		return false
	}
	free, _ := space(m.folders[0])
	if free >= m.lowWater && !anyway {
		return false
	}
	written, deleted := Size(m.folders...)-m.stored, map[uint64]bool{}
	for _, process := range processes {
		files, _ := filepath.Glob(process + "/fd/*")
		for _, file := range files {
			var status syscall.Stat_t
			if syscall.Stat(file, &status) == nil && status.Nlink == 0 && !deleted[status.Ino] {
				written, deleted[status.Ino] = written+status.Blocks*512, true
			}
		}
	}
	m.lowWater = free - (m.disk - written)
	return written > m.disk
}

// space returns the free and the used bytes of a path's file system.
func space(path string) (free, used int64) {
	var system syscall.Statfs_t
	_ = syscall.Statfs(path, &system)                                                                          // a sandbox that has ended has none
	return int64(system.Bavail) * int64(system.Bsize), int64(system.Blocks-system.Bfree) * int64(system.Bsize) //nolint:unconvert // not on every processor
}

func sizeOf(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
