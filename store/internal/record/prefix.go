package record

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/needle/needle/store"
)

const (
	minDigits = 4
	maxDigits = 2 * sha256.Size
)

// A Prefix is the start of an ID, as the range of IDs that have it.
type Prefix struct {
	text        string
	First, Last []byte
}

// ParsePrefix reads hexadecimal digits, in any letter case.
func ParsePrefix(text string) (Prefix, error) {
	padding := max(0, maxDigits-len(text))
	first, err := hex.DecodeString(text + strings.Repeat("0", padding))
	if err != nil || len(text) < minDigits || len(text) > maxDigits {
		return Prefix{}, fmt.Errorf("%.80q is not an ID: give %d to %d hexadecimal digits", text, minDigits, maxDigits)
	}
	last, err := hex.DecodeString(text + strings.Repeat("f", padding))
	return Prefix{text, first, last}, err
}

// Unique fails unless the number of IDs that were found to have the prefix is one.
func (p Prefix) Unique(what string, found int) error {
	switch {
	case found == 0:
		return fmt.Errorf("%s %s: %w", what, p.text, store.ErrNotFound)
	case found > 1:
		return fmt.Errorf("%s %s: %w: give more digits", what, p.text, store.ErrAmbiguousID)
	}
	return nil
}
