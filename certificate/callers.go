package certificate

import (
	"iter"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// Where a parameter has no type, the function's callers show what it is given.

// callersOf yields each sure call, outside tests, of a function that has parameters.
func callersOf(source *outline.Source, function outline.Site) iter.Seq2[outline.Site, *outline.Use] {
	return func(yield func(outline.Site, *outline.Use) bool) {
		if function.Kind != outline.Function || function.Params == 0 {
			return
		}
		for site, use := range usersOf(source, function) {
			if use.Is(outline.Call) && !yield(site, use) {
				return
			}
		}
	}
}

// handed returns the parameters that one call fills with something that the trail has reached.
func (t *trail) handed(caller outline.Site, call *outline.Use, function outline.Site) map[int]reach {
	in := entrance{locals: map[int]reach{}}
	t.trial().spread(caller, entrance{}).enters(call, function, &in)
	return in.locals
}

// byCaller links a function by a member of a value that a caller, which is no step, takes from an earlier step to it.
func (f *flow) byCaller(site outline.Site, via string) (link, error) {
	for caller, call := range callersOf(f.source, site) {
		in := entrance{locals: f.handed(caller, call, site)}
		if use := f.memberIn(site, in, via); use != nil {
			return link{after: len(f.steps) - 1, entrance: in, through: caller, line: int(use.Line)}, nil
		}
	}
	return link{}, errOtherKind
}

// getsNamesake reports whether a member is selected from a parameter that every
// caller fills with an object of a class whose own field that is.
func (f *flow) getsNamesake(site outline.Site, member *outline.Use) bool {
	parameter := parameterNamed(site, member.Receiver())
	if parameter < 0 {
		return false
	}
	called := false
	for caller, call := range callersOf(f.source, site) {
		namesakes := newTrail(f.source, claim.Subject{}, nil)
		for use := range usesIn(caller) {
			class := f.source.Target(caller.Unit, use)
			if use.Is(outline.Call) && class.Decl != nil && slices.ContainsFunc(outline.Members(class), func(field outline.Site) bool {
				return field.Name == member.Name && f.carrier(field) == nil
			}) {
				namesakes.reached(class, inside, false)
			}
		}
		if namesakes.handed(caller, call, site)[parameter] == unreached || f.handed(caller, call, site)[parameter] > unreached {
			return false
		}
		called = true
	}
	return called
}
