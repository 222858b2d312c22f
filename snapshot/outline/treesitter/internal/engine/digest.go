//go:build cgo

package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

// digestOf hashes the tokens of some nodes and their nesting, which also captures significant
// indentation.
func digestOf(seed [32]byte, nodes ...*node) [32]byte {
	text, _ := tokenBuffers.Get().(*[]byte)
	defer tokenBuffers.Put(text)
	*text = append((*text)[:0], seed[:]...)
	for _, n := range nodes {
		*text = n.appendTokens(*text)
	}
	return sha256.Sum256(*text)
}

var tokenBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (n *node) appendTokens(text []byte) []byte {
	if n == nil {
		return text
	}
	text = append(append(text, n.field...), '(')
	// Formatters add parentheses when they wrap a line. Those add nothing to the nesting, except around a?.b.
	for n.name == "parenthesized_expression" && len(n.children) == 3 && !strings.Contains(n.text, "?.") {
		n = n.children[1]
	}
	if len(n.children) == 0 || n.role == aText {
		token := strings.ReplaceAll(n.text, "\r\n", "\n")
		if n.name == "string" && strings.HasSuffix(token, "'") && !strings.ContainsAny(token, `"\`) && strings.Count(token, "'") == 2 {
			token = strings.ReplaceAll(token, "'", `"`)
		}
		return append(binary.AppendUvarint(text, uint64(len(token))), token...)
	}
	text = append(append(text, 0), n.name...)
	for i, child := range n.children {
		trailing := child.text == "," && i+2 == len(n.children) && !n.children[i+1].named
		// A trailing comma is only layout, except where it makes a tuple of one.
		if !trailing || n.isKind("subscript", "tuple_pattern", "tuple_type") && firstOf(n.children, func(c *node) bool { return c.text == "," }) == child {
			text = child.appendTokens(text)
		}
	}
	return append(text, ')')
}

// with returns a node that has one more child.
func (n *node) with(child *node) *node {
	copied := *n
	copied.children = append(slices.Clip(n.children), child)
	return &copied
}
