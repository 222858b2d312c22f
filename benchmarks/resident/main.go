// Resident is a host that links only the library, for measuring its memory. In a
// copy of the Go distribution, it finds some locations and tests, hits them a
// million times, and prints the kernel's account of it twice.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name a state folder")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(state string) error {
	ctx := context.Background()
	n, err := needle.Open(ctx, ".", &needle.Options{StateDir: state})
	if err != nil {
		return err
	}
	defer n.Close()
	var needs []claim.Need
	for _, symbol := range []string{"Server.Serve", "json.Decoder.Token", "strings.Builder.Grow", "sql.DB.BeginTx", "tls.Conn.Handshake"} {
		needs = append(needs, needle.Locate(symbol), needle.Tests(symbol))
	}
	for i := 1; i <= 1_000_000; i++ {
		result, err := n.Resolve(ctx, needs[i%len(needs)])
		if err != nil {
			return err
		}
		if !result.Complete() {
			return errors.New(result.View)
		}
		if i == 100_000 || i == 1_000_000 {
			status, err := os.ReadFile("/proc/self/status")
			if err != nil {
				return err
			}
			fmt.Printf("%s", status)
		}
	}
	return nil
}
