package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Followed far enough, a setting reaches most of a long function. A closure
// must count all of that, but a link is made only by what stays close to it.

// A remove counts the times that a setting was mixed with other variables, on its way to a value.
type remove int

const (
	// speltOut is the setting's own literal. What is stored under a test of it is the setting.
	speltOut remove = iota - 1
	firstHand
	// mixed is still worth passing on, but a condition on it is about something else.
	mixed
	remote
)

// removes has the remove of each group's value, and of the condition that it runs under.
type removes struct {
	values, guards []remove
	// others has, for each group, the farthest of the variables that it reads.
	others []remove
}

// near returns the spread without the values that are remote, and the conditions that the setting only feeds.
func (s *spread) near() *spread {
	if s.setting == "" {
		return s
	}
	if s.narrowed == nil {
		near := *s
		near.setting, near.groups, near.guarded = "", slices.Clone(s.groups), make([]bool, len(s.Groups))
		r := s.removes()
		for i, reach := range s.groups {
			if reach == itself && r.values[i] == remote {
				near.groups[i] = unreached
			}
		}
		near.passOn(false)
		for i, guard := range r.guards {
			near.guarded[i] = s.guarded[i] && guard <= firstHand
		}
		s.narrowed = &near
	}
	return s.narrowed
}

func (s *spread) removes() (r removes) {
	locals := slices.Repeat([]remove{remote}, s.Locals)
	for local, reach := range s.entered.locals {
		if local < len(locals) && reach == itself {
			locals[local] = firstHand
		}
	}
	for pass, news := 0, true; news && pass < maxPasses; pass++ {
		r, news = s.measure(locals), false
		for use := range usesIn(s.Site) {
			if use.Form == outline.Local && use.Is(outline.Write) {
				if stored := s.stored(r, use); stored < locals[use.Local] {
					locals[use.Local], news = stored, true
				}
			}
		}
	}
	return r
}

func (s *spread) measure(locals []remove) removes {
	all := slices.Repeat([]remove{remote}, len(s.Groups))
	r := removes{values: all, guards: slices.Clone(all), others: make([]remove, len(all))}
	// gives marks the calls that give the setting, whatever else they are handed.
	gives := slices.Clone(s.named)
	ofLocal := false
	for i := range s.Uses {
		use, own := &s.Uses[i], remote
		switch {
		case s.takes[i] != itself:
		case use.Form == outline.Literal:
			own = speltOut
		case use.Form == outline.Local:
			own = locals[use.Local]
		default:
			own, gives[use.Group] = firstHand, gives[use.Group] || use.Is(outline.Call)
		}
		r.values[use.Group] = min(r.values[use.Group], own)
		variable := use.Form == outline.Local || use.Form == outline.Member && ofLocal
		indexed := i > 0 && s.Uses[i-1].Is(outline.Key) && s.takes[i-1] == itself
		if ofLocal = variable && use.Is(outline.Base) && !indexed; variable && use.Is(outline.Read) && !use.Is(outline.Base) && !indexed {
			r.others[use.Group] = max(r.others[use.Group], own)
		}
	}
	for i, group := range slices.Backward(s.Groups) {
		if group.Parent == outline.NoGroup {
			continue
		}
		r.values[group.Parent] = min(r.values[group.Parent], r.values[i])
		if !gives[i] {
			r.others[group.Parent] = max(r.others[group.Parent], r.others[i])
		}
	}
	for i, group := range s.Groups {
		if group.Guard != outline.NoGroup {
			if r.guards[i] = r.guards[group.Guard]; s.decides(group.Guard) {
				r.guards[i] = min(r.guards[i], r.values[group.Guard])
			}
		}
		if s.entered.whole {
			r.guards[i] = min(r.guards[i], firstHand)
		}
	}
	return r
}

// stored returns the remove of what a use is written with. A variable that is named for the setting has it at first hand.
func (s *spread) stored(r removes, use *outline.Use) remove {
	from := remote
	if s.given(use) == itself {
		source := use.Group
		if use.Is(outline.Address) {
			source = s.Groups[source].Parent
		}
		from = max(r.values[source], firstHand)
	} else if !s.guarded[use.Group] {
		return remote
	}
	if r.guards[use.Group] <= firstHand {
		from = min(from, r.guards[use.Group])
	}
	if r.others[use.Group] > from {
		from++
	}
	if strings.Contains(words.Fold(use.Name), words.Fold(strings.TrimPrefix(s.setting, "no-"))) {
		return firstHand
	}
	return max(from, firstHand)
}

// caveat says what ties a function to the steps that call it, unless one hands it the setting itself.
func (f *flow) caveat(function outline.Site) string {
	caveat := ""
	for _, s := range f.steps {
		for use := range usesIn(s.Site) {
			if !surelyUses(f.source, s.Unit, use, function) {
				continue
			}
			switch near := s.near(); {
			case near.given(use) == itself && (!use.Is(outline.Call) || s.removes().values[use.Group] <= firstHand):
				return ""
			case near.given(use) == itself:
				caveat = "is tied to " + f.subject.Name + " only by a value that this has a part in"
			case near.guarded[use.Group] && caveat == "":
				caveat = "is tied to " + f.subject.Name + " only by a condition on its call"
			}
		}
	}
	// It may be handed all the options as well, and take this one from them.
	if caveat != "" && f.trial().spread(function, entrance{}).touched() {
		return ""
	}
	return caveat
}

// onlyFed reports whether the steps give a field nothing but remote values of the setting.
func (f *flow) onlyFed(field outline.Site) bool {
	fed := false
	for _, s := range f.steps {
		if s.setting == "" || f.isSubject(field) || slices.ContainsFunc(s.sets, field.Same) {
			return false
		}
		if !slices.Contains(s.written, f.carrier(field)) {
			continue
		}
		r := s.removes()
		for use := range usesIn(s.Site) {
			if use.Is(outline.Write) && f.source.Refers(s.Unit, use, field) == outline.Yes {
				if fed = true; s.near().given(use) > unreached || s.stored(r, use) < remote {
					return false
				}
			}
		}
	}
	return fed
}
