package claim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Normalize checks all that can be checked of a proposal without the source,
// and returns it with clean paths, symbols and roles.
func (p Proposal) Normalize() (Proposal, error) {
	var err error
	if p.Subject, err = p.Subject.Normalize(); err != nil {
		return p, err
	}
	if p.World, err = p.World.Normalize(); err != nil {
		return p, err
	}
	if len(p.Locations)+len(p.Flow)+len(p.Tests) == 0 {
		return p, errors.New("the proposal cites nothing: give it locations, a flow or tests")
	}
	err = cmp.Or(
		atMost("locations", len(p.Locations), MaxLocations),
		atMost("flow steps", len(p.Flow), MaxSteps),
		atMost("tests", len(p.Tests), MaxTests),
		checkStatements("absent words", p.Absent),
		checkStatements("gaps", p.Gaps),
	)
	if err != nil {
		return p, err
	}
	if p.Locations, err = normalList("locations", p.Locations, normalLocation); err != nil {
		return p, err
	}
	if p.Flow, err = normalList("flow", p.Flow, normalStep); err != nil {
		return p, err
	}
	if p.Tests, err = normalList("tests", p.Tests, normalTest); err != nil {
		return p, err
	}
	return p, cmp.Or(checkPrimary(p.Locations), checkEnds(p.Flow))
}

func atMost(what string, count, limit int) error {
	if count > limit {
		return fmt.Errorf("the proposal has %d %s; the limit is %d", count, what, limit)
	}
	return nil
}

func checkStatements(what string, statements []string) error {
	for _, s := range statements {
		if strings.TrimSpace(s) == "" || utf8.RuneCountInString(s) > MaxNote {
			return fmt.Errorf("each of the %s must have from 1 to %d characters", what, MaxNote)
		}
	}
	return atMost(what, len(statements), MaxStatements)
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

func normalLocation(c Citation) (Citation, error) {
	var err error
	if c.Role, err = oneOf("location role", c.Role, []Role{Primary, Supporting}); err != nil {
		return c, err
	}
	if c.Via != "" {
		return c, errors.New(`only a flow's step has a "via"`)
	}
	return normalCitation(c)
}

func normalStep(c Citation) (Citation, error) {
	var err error
	c.Role, err = oneOf("flow role", c.Role, []Role{Producer, Carrier, Transformation, Precedence, Consumer})
	if err != nil {
		return c, err
	}
	return normalCitation(c)
}

func normalTest(t TestCitation) (TestCitation, error) {
	if t.Name != "" && t.Symbol != "" && t.Name != t.Symbol {
		return t, fmt.Errorf(`"name" is %q but "symbol" is %q: give one`, t.Name, t.Symbol)
	}
	c, err := normalCitation(Citation{Path: t.Path, Symbol: cmp.Or(t.Name, t.Symbol), Line: t.Line, Note: t.Note})
	// The name may be a title, in which no sign means anything.
	return TestCitation{Path: c.Path, Name: strings.TrimSpace(cmp.Or(t.Name, t.Symbol)), Line: c.Line, Note: c.Note}, err
}

func normalCitation(c Citation) (Citation, error) {
	var err error
	if c.Path, err = cleanPath(c.Path); err != nil {
		return c, err
	}
	c.Symbol, c.Via, c.Note = SymbolName(strings.TrimSpace(c.Symbol)), strings.TrimSpace(c.Via), strings.TrimSpace(c.Note)
	switch {
	case c.Path == "":
		return c, errors.New(`it has no "path"`)
	case c.Line < 0:
		return c, fmt.Errorf("line %d does not exist: lines count from 1", c.Line)
	case len(c.Symbol) > MaxText || len(c.Via) > MaxText:
		return c, fmt.Errorf("a name is longer than the limit of %d bytes", MaxText)
	case utf8.RuneCountInString(c.Note) > MaxNote:
		return c, fmt.Errorf("its note is longer than the limit of %d characters", MaxNote)
	}
	return c, nil
}

func checkPrimary(locations []Citation) error {
	primaries := 0
	for _, c := range locations {
		if c.Role == Primary {
			primaries++
		}
	}
	if len(locations) > 0 && primaries != 1 {
		return fmt.Errorf("locations: %d have the role primary; exactly one must, and the others are supporting", primaries)
	}
	return nil
}

func checkEnds(flow []Citation) error {
	switch last := len(flow) - 1; {
	case last < 0:
		return nil
	case flow[0].Role != Producer:
		return fmt.Errorf("flow[0]: a flow starts with a producer, not a %s", flow[0].Role)
	case flow[last].Role != Consumer:
		return fmt.Errorf("flow[%d]: a flow ends with a consumer, not a %s", last, flow[last].Role)
	}
	return nil
}
