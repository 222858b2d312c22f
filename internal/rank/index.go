package rank

import (
	"bytes"
	_ "embed" // for the version
	"encoding/binary"
	"math"
	"slices"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot"
)

// maxFile is the size of the largest file that gives leads.
const maxFile = 8 << 20

// The source of the code that makes a summary. Its digest versions the cache.
var (
	//go:embed index.go
	indexSource string
	//go:embed layout.go
	layoutSource string
	//go:embed terms.go
	termsSource string
)

func summarizer() snapshot.Summarizer {
	return snapshot.Summarizer{
		Version: digest.New("needle/terms").Text(indexSource, layoutSource, termsSource).Sum(),
		MaxSize: maxFile,
		New:     func() func([]byte) []byte { return (&indexer{words: newTokenizer(16, nil)}).summarize },
	}
}

// A summary has the terms of one file, in 32-bit numbers. The first is twice
// the count of its words, plus one if it is generated. The rest are sorted
// postings: the high bits of a term, whether a declaration's name has it, and
// how often it occurs.
type summary []byte

const (
	countMask = 1<<4 - 1
	namedBit  = 1 << 4
	termMask  = math.MaxUint32 &^ (namedBit | countMask)
)

func (s summary) number(i int) uint32 { return binary.LittleEndian.Uint32(s[4*i:]) }
func (s summary) length() float64     { return float64(s.number(0) >> 1) }
func (s summary) generated() bool     { return s.number(0)&1 != 0 }

// posting returns the low bits of a term's posting, or 0 if the file lacks it.
func (s summary) posting(t term) uint8 {
	key, n := uint32(t)&termMask, len(s)/4
	if n == 1 {
		return 0
	}
	// Hashes are uniform, so interpolation lands close to the posting.
	i := 1 + int(uint64(key)*uint64(n-1)>>32)
	for i > 1 && s.number(i)&termMask > key {
		i--
	}
	for i < n-1 && s.number(i)&termMask < key {
		i++
	}
	if found := s.number(i); found&termMask == key {
		return uint8(found &^ termMask)
	}
	return 0
}

// Counts up to exactCounts are stored as they are, and larger ones in steps that double.
const exactCounts = 8

func encodeCount(n uint32) uint32 {
	code := min(n, exactCounts)
	for ; n >= 2*exactCounts && code < countMask; n /= 2 {
		code++
	}
	return code
}

func decodeCount(posting uint8) float64 {
	code := int(posting & countMask)
	if code <= exactCounts {
		return float64(code)
	}
	return float64(int(exactCounts) << (code - exactCounts))
}

// An indexer summarises one file after another, reusing its memory.
type indexer struct {
	words  *tokenizer
	layout layout
	// table is an open-addressed set of the file's terms, and used lists its occupied slots.
	table    []tally
	used     []uint32
	postings []uint32
	out      []byte
}

type tally struct{ key, count uint32 }

// maxTerms bounds the distinct terms that are indexed for one file. Only data files have more.
const maxTerms = 1 << 17

// summarize counts every word, and every pair of words in an identifier or a
// string. Tests inside other code count once, so that they can still be found.
func (x *indexer) summarize(text []byte) []byte {
	if x.table == nil {
		x.table = make([]tally, 2*maxTerms)
	}
	x.layout.read(text)
	length := uint32(0)
	for i := range x.layout.lines {
		l := &x.layout.lines[i]
		var previous token
		x.words.each(x.layout.at(l.span), func(t token) {
			named := !l.test && l.names(t)
			if t.end-t.start > 1 {
				x.count(t.term, named, l.test)
			}
			if t.joined || t.quoted && previous.quoted && l.kind != commentLine {
				x.count(pair(previous.term, t.term), named, l.test)
			}
			if previous = t; !l.test {
				length++
			}
		})
	}
	x.postings = x.postings[:0]
	for _, slot := range x.used {
		x.postings = append(x.postings, x.table[slot].key|encodeCount(x.table[slot].count))
		x.table[slot] = tally{}
	}
	x.used = x.used[:0]
	slices.Sort(x.postings)
	if length <<= 1; isGenerated(&x.layout) {
		length++
	}
	x.out = binary.LittleEndian.AppendUint32(x.out[:0], length)
	for _, posting := range x.postings {
		x.out = binary.LittleEndian.AppendUint32(x.out, posting)
	}
	return x.out
}

func (x *indexer) count(t term, named, once bool) {
	key := uint32(t) & termMask
	slot := key / (1 << 32 / (2 * maxTerms))
	for x.table[slot].count != 0 && x.table[slot].key&termMask != key {
		slot = (slot + 1) % (2 * maxTerms)
	}
	switch found := &x.table[slot]; {
	case found.count == 0 && len(x.used) == maxTerms:
		return
	case found.count == 0:
		*found, x.used = tally{key, 1}, append(x.used, slot)
	case !once:
		found.count++
	}
	if named {
		x.table[slot].key |= namedBit
	}
}

// names reports whether one of the line's tokens is part of the name that it declares.
func (l *line) names(t token) bool {
	at := l.start + int32(t.start)
	return l.name.start <= at && at < l.name.end
}

// isGenerated reports whether a file's opening comments say that a program wrote it, or it is minified.
func isGenerated(l *layout) bool {
	const openingLines, minifiedLine = 20, 400
	for _, line := range l.lines[:min(len(l.lines), openingLines)] {
		if line.kind != commentLine {
			continue
		}
		text := bytes.ToLower(l.at(line.span))
		for _, mark := range [...]string{"do not edit", "@generated", "code generated", "auto-generated file", "<auto-generated", "file is generated", "file was generated"} {
			if bytes.Contains(text, []byte(mark)) {
				return true
			}
		}
	}
	return len(l.text) > minifiedLine*(len(l.lines)+10)
}
