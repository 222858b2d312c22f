// Package builtin names the languages that every build reads.
package builtin

import (
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/golang"
)

// Library returns a library of Go and some other languages.
func Library(others ...outline.Language) *outline.Library {
	return outline.NewLibrary(append([]outline.Language{golang.Language{}}, others...)...)
}
