package golang

// Some source is read many times over: a type for each name that shares it, and a field for each
// struct that it is in. So the work on a file is counted, in steps, and one that needs too many is plain text.
const (
	baseSteps    = 1 << 18
	stepsPerByte = 2
	// scannedPerStep is how many bytes are hashed, or uses searched, in a step.
	scannedPerStep = 16
	// maxDepth keeps the stack within its limit. The parser's own bound does not apply to a chain that starts with another.
	maxDepth = 100_000
)

type budget struct{ steps, depth int }

// spend reports whether there were steps enough.
func (b *budget) spend(steps int) bool {
	b.steps -= steps
	return b.steps >= 0
}

// enter reports whether a node may be read. If so, leave must follow.
func (b *budget) enter() bool {
	if b.depth == maxDepth {
		b.steps = -1
	}
	if !b.spend(1) {
		return false
	}
	b.depth++
	return true
}

func (b *budget) leave() { b.depth-- }
