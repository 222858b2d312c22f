package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/needle/needle/claim"
)

// A Finding is a stored answer, as far as matching it to a question goes.
type Finding struct {
	Question, Answer string
	// Citations need a Path, and have a Symbol or lines where those are known.
	Citations []claim.Lead
}

// A Fit says how well one finding fits a question.
type Fit struct {
	// Index is the finding's place among those given.
	Index int
	// Score is from 0 to 1.
	Score float64
	// Close is set if the finding very likely answers the question, so that few leads need follow it.
	Close bool
}

// The scores at which a finding fits, and is close. One with less than a share of the best score is left out.
const (
	fitScore   = 0.22
	closeScore = 0.5
	bestShare  = 0.6
)

// Match returns the findings that fit a question, best first: by the words of
// their questions, answers and citations, and by citing the question's leads.
// Those are what [Ask] gave for it, and may be nil.
func Match(q Question, findings []Finding, leads []claim.Lead) []Fit {
	u := newQuery(q)
	z := newTokenizer(12, &u.initials)
	presence := make([][]float64, len(findings))
	having := make([]float64, len(u.terms))
	for i, f := range findings {
		presence[i] = f.presence(z, u)
		for j, value := range presence[i] {
			having[j] += number(value > 0)
		}
	}
	// A handful of findings says little of what is rare, so they count as part of a larger collection.
	const assumed = 30
	weights, total := make([]float64, len(u.terms)), 0.0
	for j, t := range u.terms {
		weights[j] = rarity(max(having[j], 1), float64(len(findings)+assumed)) *
			[origins]float64{askedWord: 1, askedName: 1, guessedWord: 0.5, relatedWord: 0.4, askedPair: 0.3, namedPair: 0.5, guessedPair: 0.5}[t.origin]
		if t.origin.isWord() {
			total += weights[j]
		}
	}
	var fits []Fit
	for i, f := range findings {
		wording := min(dot(weights, presence[i])/max(total, 1), 1)
		// Citing the same code supports a likeness of words, but does not replace it.
		score := wording + (1-wording)*f.cites(leads)*min(0.35, 2*wording)
		if score >= fitScore {
			fits = append(fits, Fit{Index: i, Score: score, Close: score >= closeScore})
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int { return cmp.Compare(b.Score, a.Score) })
	if end := slices.IndexFunc(fits, func(f Fit) bool { return f.Score < bestShare*fits[0].Score }); end >= 0 {
		fits = fits[:end]
	}
	return fits
}

// presence says how much the finding is about each of a query's terms, from 0 to 1.
func (f Finding) presence(z *tokenizer, u *query) []float64 {
	values := make([]float64, len(u.terms))
	add := func(text string, value float64) {
		for _, place := range u.placesIn(z, []byte(text)) {
			values[place] = max(values[place], value)
		}
	}
	add(f.Question, 1)
	// A long answer has many words by chance.
	add(f.Answer, 0.7/math.Sqrt(max(float64(len(f.Answer))/500, 1)))
	for _, c := range f.Citations {
		add(c.Symbol, 0.7)
		add(c.Path, 0.4)
	}
	return values
}

// cites says how much of the best of some leads the finding cites, from 0 to 1.
func (f Finding) cites(leads []claim.Lead) float64 {
	missed := 1.0
	for i, lead := range leads {
		share := 0.0
		for _, c := range f.Citations {
			switch {
			case c.Path != lead.Path:
			case c.Symbol != "" && c.Symbol == lead.Symbol, c.StartLine <= lead.EndLine && lead.StartLine <= c.EndLine:
				share = 1
			default:
				share = max(share, 0.2)
			}
		}
		missed *= 1 - share/(1.2+0.4*float64(i))
	}
	return 1 - missed
}
