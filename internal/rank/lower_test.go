package rank

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASCIILettersAreLowered(t *testing.T) {
	for b := range 256 {
		lower := byte(b)
		if 'A' <= b && b <= 'Z' {
			lower += 'a' - 'A'
		}
		assert.Equal(t, bytes.Repeat([]byte{lower, 0xff, 'z'}, 9), appendLower(nil, bytes.Repeat([]byte{byte(b), 0xff, 'Z'}, 9)))
	}
}
