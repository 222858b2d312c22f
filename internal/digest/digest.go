// Package digest makes the SHA-256 identities that everything else is named by.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// ID is a SHA-256 sum. K is a marker that gives each kind of identity a Go
// type of its own, so that one cannot be passed for another.
type ID[K any] [sha256.Size]byte

// String returns the sum in hexadecimal.
func (id ID[K]) String() string { return hex.EncodeToString(id[:]) }

// Short returns the prefix that is shown to people.
func (id ID[K]) Short() string { return hex.EncodeToString(id[:6]) }

// MarshalText returns the sum in hexadecimal.
func (id ID[K]) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID[K]) UnmarshalText(text []byte) error {
	sum, err := hex.AppendDecode(nil, text)
	if err != nil || len(sum) != len(id) {
		return fmt.Errorf("%q is not an ID of %d hexadecimal digits", text, 2*len(id))
	}
	copy(id[:], sum)
	return nil
}

// Fields is the input of an identity. Every field carries its length, so two
// different lists of fields never give the same bytes.
type Fields []byte

// New starts an identity in a domain, which keeps apart equal fields that mean
// different things.
func New(domain string) Fields { return make(Fields, 0, 256).Text(domain) }

// Text appends strings, byte for byte.
func (f Fields) Text(values ...string) Fields {
	for _, v := range values {
		f = append(f.Int(len(v)), v...)
	}
	return f
}

// List appends a list of strings, with its length.
func (f Fields) List(values []string) Fields { return f.Int(len(values)).Text(values...) }

// Int appends a number.
func (f Fields) Int(n int) Fields { return binary.AppendVarint(f, int64(n)) }

// ID appends another identity.
func (f Fields) ID(id [sha256.Size]byte) Fields { return append(f.Int(len(id)), id[:]...) }

// Sum returns the identity. It can be assigned to an [ID] of any kind.
func (f Fields) Sum() [sha256.Size]byte { return sha256.Sum256(f) }
