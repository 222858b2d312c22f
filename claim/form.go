package claim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Normalize checks all that can be checked of a proposal without the source,
// and returns it with clean paths, symbols and roles.
func (p Proposal) Normalize() (Proposal, error) {
	var err error
	if p.Answer != "" {
		p.Subject, err = p.Subject.orQuestion()
	} else {
		p.Subject, err = p.Subject.Normalize()
	}
	if err != nil {
		return p, err
	}
	if p.World, err = p.World.Normalize(); err != nil {
		return p, err
	}
	if err := cmp.Or(checkAnswer(p.Answer), p.checkCounts()); err != nil {
		return p, err
	}
	p.Answer = strings.TrimSpace(p.Answer)
	if p.Locations, err = normalList("locations", p.Locations, normalLocation); err != nil {
		return p, err
	}
	if p.Flow, err = normalList("flow", p.Flow, normalStep); err != nil {
		return p, err
	}
	if p.Tests, err = normalList("tests", p.Tests, normalTest); err != nil {
		return p, err
	}
	if p.Subject.Kind == Behavior {
		return p, nil // nothing about free text is proved, so its roles are only words
	}
	if !p.OnlyCites() {
		p.fillLocationRoles()
		err = checkPrimary(p.Locations)
	}
	return p, cmp.Or(err, checkEnds(p.Flow))
}

// OnlyCites reports whether the locations are only what an answer rests on, and claim to be no primary.
func (p Proposal) OnlyCites() bool {
	return p.Subject.Kind == Behavior || p.Answer != "" && !slices.ContainsFunc(p.Locations, func(c Citation) bool { return c.Role == Primary })
}

// fillLocationRoles makes the location that is named like the subject its primary, or else the first, and the rest supporting.
func (p Proposal) fillLocationRoles() {
	if !slices.ContainsFunc(p.Locations, func(c Citation) bool { return c.Role == Primary }) {
		i := slices.IndexFunc(p.Locations, func(c Citation) bool {
			return c.Role == "" && Subject{Kind: Symbol, Name: c.Symbol}.Key() == p.Subject.Key()
		})
		if i < 0 {
			i = slices.IndexFunc(p.Locations, func(c Citation) bool { return c.Role == "" })
		}
		if i >= 0 {
			p.Locations[i].Role = Primary
		}
	}
	for i := range p.Locations {
		p.Locations[i].Role = cmp.Or(p.Locations[i].Role, Supporting)
	}
}

func checkAnswer(answer string) error {
	if count := utf8.RuneCountInString(strings.TrimSpace(answer)); count > MaxAnswer {
		return fmt.Errorf("the answer has %d characters; the limit is %d", count, MaxAnswer)
	}
	if answer != "" && !strings.ContainsFunc(answer, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return errors.New("the answer has no word in it")
	}
	return nil
}

func (p Proposal) checkCounts() error {
	cited := len(p.Locations) + len(p.Flow) + len(p.Tests)
	lists := cmp.Or(atMost("flow steps", len(p.Flow), MaxSteps), atMost("tests", len(p.Tests), MaxTests),
		checkStatements("absent words", p.Absent), checkStatements("gaps", p.Gaps))
	switch {
	case cited == 0 && p.Answer != "":
		return errors.New("the answer cites nothing: give it the locations that it rests on")
	case cited == 0:
		return errors.New("the proposal cites nothing: give it locations, a flow or tests")
	case p.Subject.Kind == Behavior:
		return cmp.Or(atMost("citations", cited, MaxCitations), lists)
	case p.OnlyCites():
		return cmp.Or(atMost("citations", len(p.Locations), MaxCitations), lists)
	default:
		return cmp.Or(atMost("locations", len(p.Locations), MaxLocations), lists)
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

func optionalRole(what string, role Role, allowed ...Role) (Role, error) {
	if role == "" {
		return "", nil
	}
	return oneOf(what, role, allowed)
}

func normalLocation(c Citation) (Citation, error) {
	var err error
	if c.Role, err = optionalRole("location role", c.Role, Primary, Supporting); err != nil {
		return c, err
	}
	if c.Via != "" {
		return c, errors.New(`only a flow's step has a "via"`)
	}
	return normalCitation(c)
}

func normalStep(c Citation) (Citation, error) {
	var err error
	c.Role, err = optionalRole("flow role", c.Role, Producer, Carrier, Transformation, Precedence, Consumer)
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
	case cmp.Or(flow[0].Role, Producer) != Producer:
		return fmt.Errorf("flow[0]: a flow starts with a producer, not a %s", flow[0].Role)
	case cmp.Or(flow[last].Role, Consumer) != Consumer:
		return fmt.Errorf("flow[%d]: a flow ends with a consumer, not a %s", last, flow[last].Role)
	}
	return nil
}
