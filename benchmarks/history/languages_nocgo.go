//go:build !cgo

package main

import "github.com/needle/needle/snapshot/outline"

func languages() []outline.Language { return nil }
