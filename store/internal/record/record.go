// Package record is the form in which every database keeps its rows.
package record

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/digest"
)

// A Row is a body with a checksum that ties all of it to a key. An ID alone
// would leave out notes, origins and times. It shows damage, and not forgery.
type Row struct{ Key, Checksum, Body []byte }

// Seal encodes a value.
func Seal(key []byte, value any) (Row, error) {
	body, err := codec.Marshal(value)
	return Row{key, checksum(key, body), body}, err
}

// Unseal decodes the row, whose kind is named by what. Any error says how it is damaged.
func (r Row) Unseal(what string, value any) error {
	if !bytes.Equal(r.Checksum, checksum(r.Key, r.Body)) {
		return r.Mismatch(what, "checksum")
	}
	if err := codec.Unmarshal(r.Body, value); err != nil {
		return r.Mismatch(what, "format ("+err.Error()+")")
	}
	return nil
}

// Mismatch says that the row disagrees with something that it should follow from.
func (r Row) Mismatch(what, with string) error {
	return fmt.Errorf("%s %.6x does not match its %s", what, r.Key, with)
}

func checksum(key, body []byte) []byte {
	sum := digest.New("needle row 1").Text(string(key)).ID(sha256.Sum256(body)).Sum()
	return sum[:]
}

// Fold gives all letter cases of a text one spelling. Unlike the functions of
// package strings, it keeps bytes that are not UTF-8.
func Fold(text string) []byte {
	folded := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError {
			folded = append(folded, text[:size]...)
		} else {
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
		}
		text = text[size:]
	}
	return folded
}

// ContainsAll reports whether a folded text contains each of some words, in any letter case.
func ContainsAll(folded []byte, words []string) bool {
	for _, word := range words {
		if !bytes.Contains(folded, Fold(word)) {
			return false
		}
	}
	return true
}
