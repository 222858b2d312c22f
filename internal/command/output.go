package command

import (
	"fmt"
	"slices"
	"strings"
)

// maxText is how much of a command's output a model gets, in bytes.
const maxText = 12 << 10

// A capture keeps the start of a stream, and calls full when there is more.
type capture struct {
	limit   int
	full    func(error)
	kept    []byte
	dropped bool
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(len(p), c.limit-len(c.kept))
	if c.kept = append(c.kept, p[:room]...); room < len(p) {
		c.dropped = true
		c.full(c.overflow())
	}
	return len(p), nil
}

func (c *capture) overflow() error {
	if !c.dropped {
		return nil
	}
	return fmt.Errorf("it printed more than %d KB", c.limit>>10)
}

// excerpt joins outputs, and leaves out their middle if they are long.
func excerpt(outputs ...[]byte) string {
	all := slices.Concat(outputs...)
	if cut := len(all) - maxText; cut > 0 {
		all = slices.Concat(all[:maxText/2], fmt.Appendf(nil, "\n[%d bytes left out]\n", cut), all[len(all)-maxText/2:])
	}
	return strings.ToValidUTF8(string(all), "\uFFFD")
}
