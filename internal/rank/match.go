package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/needle/needle/claim"
)

// A Stored has the parts of a stored finding that a question is matched against.
type Stored struct {
	Question, Answer string
	// Citations need a Path, and have a Symbol or lines where those are known.
	Citations []claim.Lead
	// Source returns the code that is cited. It may be nil, and is called only for the likeliest findings.
	Source func() []byte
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

const (
	// A finding matches if it scores at least fitScore, and at least bestShare of the best score.
	fitScore  = 0.22
	bestShare = 0.5
	// It is close if its text covers closeWording of the question's terms, or covers agreedWording of
	// them and cites agreedLeads of the best leads.
	closeWording  = 0.7
	agreedWording = 0.3
	agreedLeads   = 0.7
	// leadWeight is the bonus for citing the best leads, and sourceWeight the weight of a word in the cited
	// code.
	leadWeight   = 0.3
	sourceWeight = 0.5
	// maxSources is how many findings have their source read.
	maxSources = 24
)

// Match returns the findings that fit a question, best first: by the words of
// their questions, answers and cited code, and by citing the question's leads.
// Those are what [Ask] gave for it, and may be nil.
func Match(q Question, findings []Stored, leads []claim.Lead) []Fit {
	u := newQuery(q)
	z := newTokenizer(12, &u.initials)
	presence := make([][]float64, len(findings))
	having := make([]float64, len(u.terms))
	for i, f := range findings {
		presence[i] = f.presence(z, u)
		for j, value := range presence[i] {
			having[j] += indicator(value > 0)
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
	wording := func(i int) float64 { return min(dot(weights, presence[i])/max(total, 1), 1) }
	fits := make([]Fit, len(findings))
	for i, f := range findings {
		own, cites := wording(i), f.cites(leads)
		fits[i] = Fit{Index: i, Score: own + leadWeight*cites, Close: own >= closeWording || own >= agreedWording && cites >= agreedLeads}
	}
	byScore := func(a, b Fit) int { return cmp.Compare(b.Score, a.Score) }
	slices.SortStableFunc(fits, byScore)
	fits = fits[:min(len(fits), maxSources)]
	for k, fit := range fits {
		f := findings[fit.Index]
		if fit.Score > 0 && f.Source != nil {
			source := f.Source()
			raise(presence[fit.Index], u.termsIn(z, source), sourceWeight/math.Sqrt(max(float64(len(source))/2000, 1)))
		}
		// Citing the same code adds to a textual match, but counts for nothing alone.
		all := wording(fit.Index)
		fits[k].Score = all + (1-all)*min(leadWeight*f.cites(leads), 2*all)
	}
	slices.SortStableFunc(fits, byScore)
	if end := slices.IndexFunc(fits, func(f Fit) bool { return f.Score < max(fitScore, bestShare*fits[0].Score) }); end >= 0 {
		fits = fits[:end]
	}
	for k := range fits {
		fits[k].Close = fits[k].Close && fits[0].Close
	}
	return fits
}

func raise(values []float64, indexes []uint16, value float64) {
	for _, index := range indexes {
		values[index] = max(values[index], value)
	}
}

// presence says how much the finding is about each of a query's terms, from 0 to 1.
func (f Stored) presence(z *tokenizer, u *query) []float64 {
	values := make([]float64, len(u.terms))
	add := func(text string, value float64) { raise(values, u.termsIn(z, []byte(text)), value) }
	add(f.Question, 1)
	// A long answer has many words by chance.
	add(f.Answer, 1/math.Sqrt(max(float64(len(f.Answer))/500, 1)))
	for _, c := range f.Citations {
		add(c.Symbol, 0.7)
		add(c.Path, 0.4)
	}
	return values
}

// cites says how much of the best of some leads the finding cites, from 0 to 1.
func (f Stored) cites(leads []claim.Lead) float64 {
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
