package snapshot

import "golang.org/x/sys/unix"

// forLookups opens a folder only to name what is in it, which is quicker.
const forLookups = unix.O_PATH
