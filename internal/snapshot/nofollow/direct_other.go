//go:build !linux

package nofollow

import "os"

func openDirect(string) *os.File { return nil }
