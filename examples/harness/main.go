// Harness is a small agent loop on Needle's tools, with a worker of its own and
// a wrapped validator.
//
//	go run ./examples/harness
//
// Its model is a script, so it needs no key. All else is real: it works on a
// small project in a temporary folder, which it removes.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
)

//go:embed testdata/project.txtar
var project string

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	scratch, err := os.MkdirTemp("", "needle-harness")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "mailer")
	if err := txtar.Write(txtar.Parse([]byte(project)), dir); err != nil {
		return err
	}

	n, err := needle.Open(ctx, dir, &needle.Options{
		StateDir: filepath.Join(scratch, "state"),
		Worker:   conventions{},
		Wrap: needle.Wrappers{
			Validator: func(inner certificate.Validator) certificate.Validator { return noLegacy{inner} },
		},
	})
	if err != nil {
		return err
	}
	defer n.Close()

	fmt.Fprintln(out, "The model in this example is a script. Needle's replies are real.")
	return converse(ctx, scriptedModel, n.Tools(), "What does --batch control?", out)
}
