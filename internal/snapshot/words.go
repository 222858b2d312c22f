package snapshot

import (
	"math/bits"
	"slices"
)

// A change to anything that decides a filter's bits needs a new cacheFormat.
const (
	bitsPerToken   = 13 // with probesPerToken, about 0.2% false positives
	probesPerToken = 8
	// maxTokens bounds the memory that one file takes. A file with more
	// distinct tokens matches every word.
	maxTokens = 1 << 22
	maxSlab   = 128 << 10

	hashFactor = 0x9e3779b97f4a7c15
	mixFactor  = 0xd6e8feb86659fd93
)

// filter is a Bloom filter of a file's tokens. It is empty for a file that is
// not text.
type filter []byte

func everyWord() filter { return filter{0xff} }

// nextProbe steps from a token's hash, or from one of its probes, to the next.
func nextProbe(h uint64) uint64 { return (h ^ h>>32) * mixFactor }

func (f filter) position(probe uint64) (index uint64, mask byte) {
	index, _ = bits.Mul64(probe, uint64(len(f)))
	return index, 1 << (probe >> 29 & 7)
}

func (f filter) passes(probes []uint64) bool {
	if len(f) == 0 {
		return false
	}
	for _, probe := range probes {
		if index, mask := f.position(probe); f[index]&mask == 0 {
			return false
		}
	}
	return true
}

func probesFor(words string) []uint64 {
	var probes []uint64
	tokens := make([]uint64, len(words)+1)
	n, _ := split([]byte(words+" "), 0, tokens)
	for _, h := range tokens[:n] {
		for range probesPerToken {
			h = nextProbe(h)
			probes = append(probes, h)
		}
	}
	return probes
}

// newFilter cuts a filter from a slab. Filters of all sizes, scattered among
// short-lived values, would keep twice their size in memory. The slabs start
// small, so that one edited file does not keep a large one alive.
func (z *tokenizer) newFilter() filter {
	size := 1 + (len(z.tokens)*bitsPerToken+7)/8
	if z.made += size; size > len(z.slab) {
		z.slab = make([]byte, max(size, min(z.made, maxSlab)))
	}
	f := filter(z.slab[:size:size])
	z.slab = z.slab[size:]
	for _, h := range z.tokens {
		for range probesPerToken {
			h = nextProbe(h)
			index, mask := f.position(h)
			f[index] |= mask
		}
	}
	return f
}

// byteStep tells how a byte changes the hash of the token in progress: it is
// multiplied by factor, and term is added.
type byteStep struct{ factor, term, ends uint64 }

// byteSteps is constant. A table keeps branches out of the loop that every
// byte of the source goes through.
var byteSteps = func() (steps [256]byteStep) {
	for b := range steps {
		switch lower := uint64(b | 0x20); {
		case b == '_':
			steps[b] = byteStep{factor: 1}
		case '0' <= b && b <= '9', 'a' <= lower && lower <= 'z':
			steps[b] = byteStep{factor: hashFactor, term: nextProbe(lower * hashFactor)}
		default:
			steps[b] = byteStep{ends: 1}
		}
	}
	return steps
}()

// split stores the hash of each token that ends in text, and returns how many
// there are. The hash h of an unfinished token is carried from call to call.
// There must be room in tokens for one hash per byte.
func split(text []byte, h uint64, tokens []uint64) (n int, unfinished uint64) {
	for _, b := range text {
		step := &byteSteps[b]
		tokens[n] = h
		n += int(step.ends & ((h | -h) >> 63))
		h = h*step.factor + step.term
	}
	return n, h
}

// tokenizer gathers the tokens of one file after another, reusing its memory.
type tokenizer struct {
	unfinished uint64
	tokens     []uint64 // nearly distinct: a repeat only makes the filter larger
	recent     []uint64 // a direct-mapped set, whose length is a power of two
	overflowed bool
	batch      [2048]uint64
	slab       []byte
	made       int // bytes of filters
}

func (z *tokenizer) reset(size int64) {
	slots := 1 << min(max(bits.Len64(uint64(size)), 8), 16)
	z.recent = slices.Grow(z.recent[:0], slots)[:slots]
	clear(z.recent)
	z.unfinished, z.tokens, z.overflowed = 0, z.tokens[:0], false
}

func (z *tokenizer) write(text []byte) {
	if z.overflowed {
		return
	}
	for part := range slices.Chunk(text, len(z.batch)) {
		var n int
		n, z.unfinished = split(part, z.unfinished, z.batch[:])
		z.tokens = append(z.tokens, dropRecent(z.batch[:n], z.recent)...)
	}
	if len(z.tokens) > 2*maxTokens {
		z.compact()
	}
}

// dropRecent removes, in place, the tokens that are in recent, and puts the
// others there.
func dropRecent(tokens, recent []uint64) []uint64 {
	n, mask := 0, uint64(len(recent)-1)
	for _, h := range tokens {
		slot := &recent[h>>40&mask]
		differs := *slot ^ h
		*slot, tokens[n] = h, h
		n += int((differs | -differs) >> 63)
	}
	return tokens[:n]
}

func (z *tokenizer) compact() {
	slices.Sort(z.tokens)
	z.tokens = slices.Compact(z.tokens)
	z.overflowed = len(z.tokens) > maxTokens
}

func (z *tokenizer) finish() filter {
	z.write([]byte{' '})
	if len(z.tokens) > maxTokens {
		z.compact()
	}
	if z.overflowed {
		return everyWord()
	}
	return z.newFilter()
}
