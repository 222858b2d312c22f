package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/display"
)

// terminalApprover returns a prompt, or nil if there is no terminal to ask at.
func terminalApprover() approval.Approver {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &prompt{in: os.Stdin, out: os.Stderr}
}

// A prompt asks about one request at a time.
type prompt struct {
	in  io.Reader
	out io.Writer

	mu    sync.Mutex
	lines chan string // nil until the first question
	// unanswered is set if the last question expired.
	unanswered bool
}

func (p *prompt) Approve(ctx context.Context, r approval.Request) (approval.Decision, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines == nil {
		p.lines = make(chan string, 16)
		go p.read()
	} else {
		fmt.Fprintln(p.out) // only between questions: the first takes the line that the progress bar had
	}
	// A late answer to a question that expired must not accept this one.
	for p.unanswered && len(p.lines) > 0 {
		<-p.lines
	}
	p.unanswered = false
	p.describe(r)
	select {
	case <-ctx.Done():
		p.unanswered = true
		fmt.Fprintln(p.out)
		return approval.Decline, nil
	case line := <-p.lines:
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "y", "yes":
			return approval.Accept, nil
		case "c", "cancel":
			return approval.Cancel, nil
		default:
			return approval.Decline, nil
		}
	}
}

// read outlives a question, since a read of a terminal cannot be interrupted.
func (p *prompt) read() {
	defer close(p.lines)
	for scanner := bufio.NewScanner(p.in); scanner.Scan(); {
		select {
		case p.lines <- scanner.Text():
		default:
		}
	}
}

func (p *prompt) describe(r approval.Request) {
	title := "The worker asks to run a command that Needle does not recognize:"
	if r.Class == approval.Test {
		title = "Needle asks to run a test, which is the repository's own code:"
	}
	fmt.Fprintf(p.out, "%s\n  %s\n  in %s\n", title, display.Text(r.Line()), display.Text(r.Cwd))
	if r.Reason != "" {
		fmt.Fprintf(p.out, "  its reason (unverified): %s\n", display.Text(r.Reason))
	}
	fmt.Fprint(p.out, "It runs in a sandbox, on a temporary copy of the repository, with no network.\nRun it once? [y]es, [N]o, [c]ancel: ")
}
