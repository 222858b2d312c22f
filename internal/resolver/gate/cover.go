package gate

import (
	"math/bits"
	"slices"
)

// maxCandidates bounds the offers that one plan chooses among. Only fresh ones
// that add something count towards it.
const maxCandidates = 64

// cover returns the indexes of the fewest masks whose union is that of them all.
// Among equally few it takes, for the lowest bit still open, the earliest mask.
// They are returned in that order.
func cover(masks []uint16) []int {
	var useful []int
	var all uint16
	for i, mask := range masks {
		// Past the bound there is room only for what nothing else gives, so none is crowded out.
		room := len(useful) < maxCandidates || mask&^all != 0
		if mask != 0 && room && !slices.ContainsFunc(useful, func(j int) bool { return mask&^masks[j] == 0 }) {
			useful, all = append(useful, i), all|mask
		}
	}
	if len(useful) <= 1 {
		return useful
	}
	s := coverSearch{masks: masks, tooFew: make([]uint8, int(all)+1)}
	for _, i := range useful {
		s.widest = max(s.widest, bits.OnesCount16(masks[i]))
		for open := masks[i]; open != 0; open &= open - 1 {
			bit := bits.TrailingZeros16(open)
			s.having[bit] = append(s.having[bit], i)
		}
	}
	budget := 1
	for !s.fits(all, budget) {
		budget++
	}
	slices.Reverse(s.chosen)
	return s.chosen
}

type coverSearch struct {
	masks  []uint16
	having [16][]int // the masks that have each bit
	widest int
	// tooFew has, for each set of open bits, the most masks known not to be enough.
	tooFew []uint8
	chosen []int
}

func (s *coverSearch) fits(open uint16, budget int) bool {
	if open == 0 {
		return true
	}
	if budget <= int(s.tooFew[open]) || budget*s.widest < bits.OnesCount16(open) {
		return false
	}
	for _, i := range s.having[bits.TrailingZeros16(open)] {
		if s.fits(open&^s.masks[i], budget-1) {
			s.chosen = append(s.chosen, i)
			return true
		}
	}
	s.tooFew[open] = uint8(budget)
	return false
}
