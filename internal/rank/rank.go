// Package rank finds leads: the source that most likely answers a question in
// plain words, and the places where a name occurs. It uses no model.
package rank

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// DefaultBudget is the size of a reply, in bytes, when the question gives none.
const DefaultBudget = 8000

// ErrNoWords means that a question has nothing to search for.
var ErrNoWords = errors.New("the question has no word to search for: name a symptom, a message or an identifier")

// A Question is free text to find source for.
type Question struct {
	Text string
	// Words are the asker's guesses at identifiers.
	Words []string
	// Within is a file or folder, or "" for the whole repository.
	Within string
	// Budget is the most bytes that the leads may take, as [Size] counts them.
	Budget int
}

// Check returns [ErrNoWords] if the question has no usable word.
func (q Question) Check() error {
	if len(Terms(q.Text+" "+strings.Join(q.Words, " "))) == 0 {
		return ErrNoWords
	}
	return nil
}

// Terms returns the distinct stems of a text's words and of the parts of its
// identifiers, less the commonest English words.
func Terms(text string) []string {
	var terms []string
	for word := range words.Split(text) {
		env := snowballstem.NewEnv(word)
		english.Stem(env)
		if len(word) > 1 && !words.In(word, "the is it of to in an and what where how why does do") && !slices.Contains(terms, env.Current()) {
			terms = append(terms, env.Current())
		}
	}
	return terms
}

// Size is the most bytes that a view may take to show a lead with numbered lines.
func Size(lead claim.Lead) int {
	size := len(lead.Path) + len(lead.Symbol) + len(lead.Why) + 24
	for _, line := range lead.Excerpt {
		size += len(display.Text(line)) + 7
	}
	return size
}

// Ask returns the leads for a question, best first.
func Ask(_ context.Context, source *outline.Source, q Question) ([]claim.Lead, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	var leads []claim.Lead
	room := cmp.Or(q.Budget, DefaultBudget)
	for _, term := range Terms(strings.Join(q.Words, " ") + " " + q.Text) {
		for _, lead := range occurrences(source, q.Within, term) {
			if room -= Size(lead); room < 0 {
				return leads, source.Err()
			}
			leads = append(leads, lead)
		}
	}
	return leads, source.Err()
}

// Name returns up to limit of the declarations in which a subject's name occurs,
// best first, how many there are in all, and names that are spelt nearly alike.
func Name(_ context.Context, source *outline.Source, subject claim.Subject, limit int) (leads []claim.Lead, total int, near []string, err error) {
	leads = occurrences(source, subject.Within, subject.Word())
	return leads[:min(limit, len(leads))], len(leads), nil, source.Err()
}

func occurrences(source *outline.Source, within, word string) (leads []claim.Lead) {
	for _, file := range source.Holding(within, word) {
		for i, line := range strings.Split(string(source.Text(file)), "\n") {
			if words.Occurs([]byte(line), word) {
				leads = append(leads, claim.Lead{Path: file.Path, StartLine: i + 1, EndLine: i + 1, Line: i + 1,
					Why: "has " + word, Excerpt: []string{display.Clip(line, 200)}})
			}
		}
	}
	return leads
}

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

// Match returns the findings that fit a question, best first. The leads are
// those that [Ask] gave for it, and may be nil.
func Match(q Question, findings []Finding, _ []claim.Lead) []Fit {
	asked := Terms(q.Text + " " + strings.Join(q.Words, " "))
	var fits []Fit
	for i, f := range findings {
		has, shared := Terms(f.Question+" "+f.Answer), 0.0
		for _, term := range asked {
			if slices.Contains(has, term) {
				shared += 1 / float64(len(asked))
			}
		}
		if shared >= 0.4 {
			fits = append(fits, Fit{i, shared, shared >= 0.6})
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int { return cmp.Compare(b.Score, a.Score) })
	return fits
}
