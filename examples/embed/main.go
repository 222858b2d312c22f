// Embed asks where a symbol of the current repository is, and prints the answer.
//
//	go run ./examples/embed [SYMBOL]
//
// The first run finds it and stores it in the user's state folder. The second is a hit.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/needle/needle"
)

func main() {
	subject := "Needle.Resolve"
	if len(os.Args) > 1 {
		subject = os.Args[1]
	}
	if err := locate(context.Background(), subject); err != nil {
		log.Fatal(err)
	}
}

func locate(ctx context.Context, subject string) error {
	n, err := needle.Open(ctx, ".", nil)
	if err != nil {
		return err
	}
	defer n.Close()

	res, err := n.Resolve(ctx, needle.Locate(subject))
	if err != nil {
		return err
	}
	fmt.Println(res.View)
	return nil
}
