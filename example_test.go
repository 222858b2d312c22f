package needle_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
)

func Example() {
	dir, state, remove := exampleFolders()
	defer remove()
	ctx := context.Background()
	n := must(needle.Open(ctx, dir, &needle.Options{StateDir: state}))
	defer n.Close()

	for range 2 {
		res := must(n.Resolve(ctx, needle.Locate("Client.Do")))
		fmt.Println(res.Resolution, res.WorkerRuns, res.Evidence[0].Path, res.Evidence[0].StartLine)
	}
	// Output:
	// Miss 1 client.go 11
	// ExactHit 0 client.go 11
}

func ExampleTests() {
	dir, state, remove := exampleFolders()
	defer remove()
	ctx := context.Background()
	n := must(needle.Open(ctx, dir, &needle.Options{StateDir: state}))
	defer n.Close()

	for _, test := range must(n.Resolve(ctx, needle.Tests("--retries"))).Evidence {
		fmt.Println(test.Status, test.Cwd, test.Argv)
	}
	// Output: located . [go test . -run ^TestRetries$]
}

func ExampleNeedle_Submit() {
	dir, state, remove := exampleFolders()
	defer remove()
	ctx := context.Background()
	n := must(needle.Open(ctx, dir, &needle.Options{StateDir: state}))
	defer n.Close()

	proposal := claim.Proposal{
		Subject: claim.Subject{Name: "--retries"},
		Flow: []claim.Citation{
			{Role: claim.Producer, Path: "flags.go", Symbol: "parseFlags"},
			{Role: claim.Consumer, Path: "stats.go", Symbol: "Stats.Total", Via: "Retries"},
		},
	}
	fmt.Println(must(n.Submit(ctx, proposal)).Resolution) // that is another type's Retries

	proposal.Flow[1] = claim.Citation{Role: claim.Consumer, Path: "client.go", Symbol: "Client.Do", Via: "Retries"}
	for _, step := range must(n.Submit(ctx, proposal)).Evidence {
		fmt.Println(step.Role, step.Symbol)
	}
	// Output:
	// Rejected
	// producer parseFlags
	// consumer Client.Do
}

// A worker only proposes. What it says is validated like anything else.
func ExampleOptions_worker() {
	dir, state, remove := exampleFolders()
	defer remove()
	ctx := context.Background()
	guess := worker.Func(func(_ context.Context, task worker.Task) (worker.Report, error) {
		fmt.Println(task.Instruction())
		location := claim.Citation{Role: claim.Primary, Path: "main.go", Symbol: "main"}
		return worker.Report{Proposal: claim.Proposal{Locations: []claim.Citation{location}}}, nil
	})
	n := must(needle.Open(ctx, dir, &needle.Options{StateDir: state, Worker: guess}))
	defer n.Close()

	fmt.Println(must(n.Resolve(ctx, needle.Locate("parseFlags"))).Resolution)
	// Output:
	// Find only this for the symbol parseFlags: location.
	// Rejected
}

// exampleFolders returns a small program, and an empty state folder.
func exampleFolders() (dir, state string, remove func()) {
	top := must(os.MkdirTemp("", "needle-example"))
	dir = filepath.Join(top, "fetcher")
	if err := os.CopyFS(dir, must(txtar.FS(must(txtar.ParseFile("testdata/fetcher.txtar"))))); err != nil {
		panic(err)
	}
	return dir, filepath.Join(top, "state"), func() { _ = os.RemoveAll(top) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
