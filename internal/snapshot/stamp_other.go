//go:build unix && !linux

package snapshot

import "golang.org/x/sys/unix"

const forLookups = unix.O_RDONLY
