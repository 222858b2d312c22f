// Needle finds where code is implemented, and proves that what it found earlier still holds.
//
// Run "needle help" for its commands.
package main

import (
	"os"

	"github.com/needle/needle/examples/needle/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
