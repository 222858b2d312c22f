package snapshot

import (
	"math/bits"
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
