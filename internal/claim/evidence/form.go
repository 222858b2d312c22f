package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

// Normalize checks all that can be checked of a proposal without the source,
// and returns it with clean paths, symbols and roles.
func Normalize(p claim.Proposal) (claim.Proposal, error) {
	var err error
	typed := p.Subject
	if p.Subject, err = typed.Normalize(); err != nil && p.Answer != "" && typed.Kind == "" {
		typed.Kind = claim.Behavior // text that can be no name is a question
		p.Subject, err = typed.Normalize()
	}
	if err != nil {
		return p, err
	}
	if p.World, err = p.World.Normalize(); err != nil {
		return p, err
	}
	if err := cmp.Or(checkAnswer(p.Answer), checkCounts(p)); err != nil {
		return p, err
	}
	p.Answer = strings.TrimSpace(p.Answer)
	for _, t := range Stored {
		if err := t.normalize(&p); err != nil {
			return p, err
		}
	}
	if p.Subject.Kind == claim.Behavior {
		return p, nil // nothing about free text is proved, so its roles are only words
	}
	if !OnlyCites(p) {
		fillLocationRoles(p)
		err = checkPrimary(p.Locations)
	}
	return p, cmp.Or(err, checkEnds(p.Flow))
}

// OnlyCites reports whether the locations are only what an answer rests on, and claim to be no primary.
func OnlyCites(p claim.Proposal) bool {
	return p.Subject.Kind == claim.Behavior || p.Answer != "" && !slices.ContainsFunc(p.Locations, func(c claim.Citation) bool { return c.Role == claim.Primary })
}

// fillLocationRoles makes the location that is named like the subject its primary, or else the first, and the rest supporting.
func fillLocationRoles(p claim.Proposal) {
	if !slices.ContainsFunc(p.Locations, func(c claim.Citation) bool { return c.Role == claim.Primary }) {
		i := slices.IndexFunc(p.Locations, func(c claim.Citation) bool {
			return c.Role == "" && claim.Subject{Kind: claim.Symbol, Name: c.Symbol}.Key() == p.Subject.Key()
		})
		if i < 0 {
			i = slices.IndexFunc(p.Locations, func(c claim.Citation) bool { return c.Role == "" })
		}
		if i >= 0 {
			p.Locations[i].Role = claim.Primary
		}
	}
	for i := range p.Locations {
		p.Locations[i].Role = cmp.Or(p.Locations[i].Role, claim.Supporting)
	}
}

func checkAnswer(answer string) error {
	if count := utf8.RuneCountInString(strings.TrimSpace(answer)); count > limits.MaxAnswer {
		return fmt.Errorf("the answer has %d characters; the limit is %d", count, limits.MaxAnswer)
	}
	if answer != "" && !strings.ContainsFunc(answer, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return errors.New("the answer has no word in it")
	}
	return nil
}

func checkCounts(p claim.Proposal) error {
	cited := len(p.Locations) + len(p.Flow) + len(p.Tests)
	lists := cmp.Or(atMost("flow steps", len(p.Flow), limits.MaxSteps), atMost("tests", len(p.Tests), limits.MaxTests),
		checkStatements("absent words", p.Absent), checkStatements("gaps", p.Gaps))
	switch {
	case cited == 0 && p.Answer != "":
		return errors.New("the answer cites nothing: give it the locations that it rests on")
	case cited == 0:
		return errors.New("the proposal cites nothing: give it locations, a flow or tests")
	case p.Subject.Kind == claim.Behavior:
		return cmp.Or(atMost("citations", cited, limits.MaxCitations), lists)
	case OnlyCites(p):
		return cmp.Or(atMost("citations", len(p.Locations), limits.MaxCitations), lists)
	default:
		return cmp.Or(atMost("locations", len(p.Locations), limits.MaxLocations), lists)
	}
}

func atMost(what string, count, limit int) error {
	if count > limit {
		return fmt.Errorf("the proposal has %d %s; the limit is %d", count, what, limit)
	}
	return nil
}

func checkStatements(what string, statements []string) error {
	for _, s := range statements {
		if strings.TrimSpace(s) == "" || utf8.RuneCountInString(s) > limits.MaxNote {
			return fmt.Errorf("each of the %s must have from 1 to %d characters", what, limits.MaxNote)
		}
	}
	return atMost(what, len(statements), limits.MaxStatements)
}

func normalList[T any](field string, list []T, normal func(T) (T, error)) ([]T, error) {
	list = slices.Clone(list)
	for i := range list {
		var err error
		if list[i], err = normal(list[i]); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return list, nil
}

func optionalRole(what string, role claim.Role, allowed ...claim.Role) (claim.Role, error) {
	if role == "" {
		return "", nil
	}
	return lists.OneOf(what, role, allowed)
}

func normalLocation(c claim.Citation) (claim.Citation, error) {
	var err error
	if c.Role, err = optionalRole("location role", c.Role, claim.Primary, claim.Supporting); err != nil {
		return c, err
	}
	if c.Via != "" {
		return c, errors.New(`only a flow's step has a "via"`)
	}
	return normalCitation(c)
}

func normalStep(c claim.Citation) (claim.Citation, error) {
	var err error
	c.Role, err = optionalRole("flow role", c.Role, flowRoles...)
	if err != nil {
		return c, err
	}
	return normalCitation(c)
}

func normalTest(t claim.TestCitation) (claim.TestCitation, error) {
	if t.Name != "" && t.Symbol != "" && t.Name != t.Symbol {
		return t, fmt.Errorf(`"name" is %q but "symbol" is %q: give one`, t.Name, t.Symbol)
	}
	c, err := normalCitation(claim.Citation{Path: t.Path, Symbol: cmp.Or(t.Name, t.Symbol), Line: t.Line, Note: t.Note})
	// The name may be a title, in which no sign means anything.
	return claim.TestCitation{Path: c.Path, Name: strings.TrimSpace(cmp.Or(t.Name, t.Symbol)), Line: c.Line, Note: c.Note}, err
}

func normalCitation(c claim.Citation) (claim.Citation, error) {
	var err error
	if c.Path, err = folders.Clean(c.Path); err != nil {
		return c, err
	}
	c.Symbol, c.Via, c.Note = symbol.Normalize(strings.TrimSpace(c.Symbol)), strings.TrimSpace(c.Via), strings.TrimSpace(c.Note)
	switch {
	case c.Path == "":
		return c, errors.New(`it has no "path"`)
	case c.Line < 0:
		return c, fmt.Errorf("line %d does not exist: lines count from 1", c.Line)
	case len(c.Symbol) > limits.MaxText || len(c.Via) > limits.MaxText:
		return c, fmt.Errorf("a name is longer than the limit of %d bytes", limits.MaxText)
	case utf8.RuneCountInString(c.Note) > limits.MaxNote:
		return c, fmt.Errorf("its note is longer than the limit of %d characters", limits.MaxNote)
	}
	return c, nil
}

func checkPrimary(locations []claim.Citation) error {
	primaries := 0
	for _, c := range locations {
		if c.Role == claim.Primary {
			primaries++
		}
	}
	if len(locations) > 0 && primaries != 1 {
		return fmt.Errorf("locations: %d have the role primary; exactly one must, and the others are supporting", primaries)
	}
	return nil
}

func checkEnds(flow []claim.Citation) error {
	switch last := len(flow) - 1; {
	case last < 0:
		return nil
	case cmp.Or(flow[0].Role, claim.Producer) != claim.Producer:
		return fmt.Errorf("flow[0]: a flow starts with a producer, not a %s", flow[0].Role)
	case cmp.Or(flow[last].Role, claim.Consumer) != claim.Consumer:
		return fmt.Errorf("flow[%d]: a flow ends with a consumer, not a %s", last, flow[last].Role)
	}
	return nil
}
