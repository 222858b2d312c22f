package rank

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// A term is the hash of a word's stem, or of two such terms in a row.
type term uint32

// maxStemmed is the length of the longest word that is stemmed.
const maxStemmed = 24

// A token is one word of a text. An identifier has several: parseHTTP2 has parse, HTTP and 2.
type token struct {
	start, end int
	term       term
	// joined is set if it continues the identifier of the token before it.
	joined bool
	// quoted is set if it seems to be inside a string.
	quoted bool
}

const (
	hashSeed  = 0xcbf29ce484222325
	hashPrime = 0x100000001b3
	hashMixer = 0x9e3779b97f4a7c15
)

func termOf(stem string) term {
	h := uint64(hashSeed)
	for i := range len(stem) {
		h = (h ^ uint64(stem[i])) * hashPrime
	}
	return term(h * hashMixer >> 32)
}

// pair returns the term for one word followed by another.
func pair(first, second term) term {
	h := (uint64(first)<<32 | uint64(second)) * hashMixer
	return term((h ^ h>>29) * hashMixer >> 32)
}

func stem(word string) string {
	word = strings.ToLower(word)
	if len(word) <= 2 || len(word) > maxStemmed || word[0] <= '9' {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// A tokenizer splits text into words, and remembers their stems. One goroutine uses it.
type tokenizer struct {
	// stems is a direct-mapped cache, by the hash of a word.
	stems []stemmed
	// wanted, if set, has the initials of the words that are looked for. Other words are not stemmed.
	wanted *initials
}

type stemmed struct {
	check uint32
	term  term
}

// initials is a set of the first two letters of words, which stemming leaves alone.
type initials [1024]bool

func initialsOf(first, second byte) int { return int(first&31)<<5 | int(second&31) }

// newTokenizer returns one that remembers 1<<bits words.
func newTokenizer(bits int, wanted *initials) *tokenizer {
	return &tokenizer{stems: make([]stemmed, 1<<bits), wanted: wanted}
}

func isLower(b byte) bool { return b-'a' < 26 }
func isUpper(b byte) bool { return b-'A' < 26 }
func isDigit(b byte) bool { return b-'0' < 10 }

// isNameByte reports whether a byte can be part of an identifier.
func isNameByte(b byte) bool { return isLower(b|0x20) || isDigit(b) || b == '_' || b >= utf8.RuneSelf }

// each visits the words of one line.
func (z *tokenizer) each(line []byte, visit func(token)) {
	var quote byte
	joined := false
	for i := 0; i < len(line); {
		b, end := line[i], i+1
		switch {
		case isLower(b|0x20) || isDigit(b):
			end = wordEnd(line, i)
		case b >= utf8.RuneSelf:
			var isWord bool
			if end, isWord = foreignWordEnd(line, i); !isWord {
				i, joined = end, false
				continue
			}
		default:
			switch {
			case b == '\\' && quote != 0 && end < len(line) && strings.IndexByte(`nrt"'\`, line[end]) >= 0:
				end++
			case b == quote:
				quote = 0
			case quote == 0 && (b == '"' || b == '`' || b == '\''):
				quote = b
			}
			i, joined = end, joined && (b == '_' || b == '-')
			continue
		}
		visit(token{start: i, end: end, term: z.term(line[i:end]), joined: joined, quoted: quote != 0})
		i, joined = end, true
	}
}

// wordEnd returns the end of a number, a word, or a run of capitals such as the HTTP of HTTPServer and the URLs of allURLs.
func wordEnd(line []byte, start int) int {
	i := start + 1
	if isDigit(line[start]) {
		for i < len(line) && isDigit(line[i]) {
			i++
		}
		return i
	}
	if isUpper(line[start]) && i < len(line) && isUpper(line[i]) {
		for i < len(line) && isUpper(line[i]) {
			i++
		}
		switch {
		case i == len(line) || !isLower(line[i]):
			return i
		case line[i] == 's' && (i+1 == len(line) || !isLower(line[i+1])):
			return i + 1
		default:
			return i - 1
		}
	}
	for i < len(line) && isLower(line[i]) {
		i++
	}
	return i
}

// foreignWordEnd returns the end of a run of letters outside ASCII, or of one
// character if it is no letter, or is of a script that is written without spaces.
func foreignWordEnd(line []byte, start int) (end int, isWord bool) {
	for end = start; end < len(line) && line[end] >= utf8.RuneSelf; {
		r, size := utf8.DecodeRune(line[end:])
		letter := unicode.IsLetter(r)
		if letter && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			end += size
			continue
		}
		if end == start {
			return start + size, letter
		}
		break
	}
	return end, true
}

func (z *tokenizer) term(word []byte) term {
	if word[0] >= utf8.RuneSelf {
		return termOf(strings.ToLower(string(word)))
	}
	if z.wanted != nil && len(word) > 2 && !z.wanted[initialsOf(word[0], word[1])] {
		return 0
	}
	h := uint64(hashSeed)
	for _, b := range word {
		h = (h ^ uint64(b|0x20)) * hashPrime
	}
	if h *= hashMixer; len(word) <= 2 || isDigit(word[0]) {
		return term(h >> 32) // it is its own stem
	}
	slot := &z.stems[h>>40&uint64(len(z.stems)-1)]
	if check := uint32(h>>8) | 1; slot.check != check {
		*slot = stemmed{check, termOf(stem(string(word)))}
	}
	return slot.term
}
