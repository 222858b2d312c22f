package gate

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unionOf(masks []uint16, chosen func(int) bool) (all uint16) {
	for i, mask := range masks {
		if chosen(i) {
			all |= mask
		}
	}
	return all
}

func TestCoverIsAsSmallAsAnySubset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		masks := make([]uint16, random.IntN(11))
		for i := range masks {
			masks[i] = uint16(random.Uint32() & random.Uint32())
		}
		all, fewest := unionOf(masks, func(int) bool { return true }), len(masks)
		for subset := range uint(1) << len(masks) {
			if unionOf(masks, func(i int) bool { return subset&(1<<i) != 0 }) == all {
				fewest = min(fewest, bits.OnesCount(subset))
			}
		}
		var covered uint16
		chosen := cover(masks)
		for _, i := range chosen {
			covered |= masks[i]
		}
		require.Equal(t, all, covered, masks)
		require.Len(t, chosen, fewest, masks)
	}
}

func TestCoverPrefersTheEarlier(t *testing.T) {
	assert.Equal(t, []int{1, 0}, cover([]uint16{0b10, 0b01, 0b01, 0b10}))
	assert.Equal(t, []int{2}, cover([]uint16{0b10, 0b01, 0b11}))
}

func TestNothingIsCrowdedOut(t *testing.T) {
	var masks []uint16
	for mask := uint16(0); len(masks) < 2*maxCandidates; mask++ {
		if bits.OnesCount16(mask) == 4 {
			masks = append(masks, mask)
		}
	}
	assert.Contains(t, cover(append(masks, 1<<15)), len(masks))
}

// BenchmarkCover reports the slowest of many plans for 16 obligations and 64 candidates.
func BenchmarkCover(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 4))
	var hardest []uint16
	var most float64
	for trial := range 300 {
		masks := make([]uint16, maxCandidates)
		for i := range masks {
			// Narrow masks make the search deep, and one wide one weakens its bound.
			for range 2 + trial%3 + 5*(i/(maxCandidates-1)) {
				masks[i] |= 1 << random.IntN(16)
			}
		}
		start := b.Elapsed()
		cover(masks)
		if took := float64(b.Elapsed() - start); took > most {
			hardest, most = masks, took
		}
	}
	for b.Loop() {
		cover(hardest)
	}
}
