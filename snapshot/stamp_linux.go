package snapshot

import "golang.org/x/sys/unix"

// forLookups opens a folder only to name what is in it, which takes half the time.
const forLookups = unix.O_PATH
