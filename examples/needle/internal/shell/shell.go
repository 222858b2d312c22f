// Package shell writes commands that a user can paste into a shell.
package shell

import (
	"fmt"

	"github.com/needle/needle/approval"
)

// Line quotes the words of a command.
func Line(argv ...string) string { return approval.Payload{Argv: argv}.Line() }

// LineIn returns a line that runs a command in dir, without changing the shell's own folder.
func LineIn(dir string, argv []string) string {
	if dir == "." || dir == "" {
		return Line(argv...)
	}
	return fmt.Sprintf("(%s && %s)", Line("cd", dir), Line(argv...))
}
