package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Followed far enough, a setting reaches most of a long function. A closure
// must count all of that, but a link is made only by what stays close to it.

// A distance counts the times that a setting was mixed with other variables, on its way to a value.
type distance int

const (
	// speltOut is the setting's own literal. What is stored under a test of it is the setting.
	speltOut distance = iota - 1
	firstHand
	// mixed is still worth passing on, but a condition on it is about something else.
	mixed
	remote
)

// distances has the distance of each group's value, and of the condition that it runs under.
type distances struct {
	values, guards []distance
	// others has, for each group, the farthest of the variables that it reads.
	others []distance
}

// near returns the spread without the values that are remote, and the conditions
// that the setting only feeds. For a setting, it comes with its distances.
func (s *spread) near() *spread {
	if s.setting == "" {
		return s
	}
	if s.narrowed == nil {
		near := *s
		near.setting, near.groups, near.guarded = "", slices.Clone(s.groups), make([]bool, len(s.Groups))
		near.distances = s.settle()
		for i, reach := range s.groups {
			if reach == itself && near.distances.values[i] == remote {
				near.groups[i] = unreached
			}
		}
		near.passOn(false)
		for i, guard := range near.distances.guards {
			near.guarded[i] = s.guarded[i] && guard <= firstHand
		}
		s.narrowed = &near
	}
	return s.narrowed
}

// settle measures the declaration again until no local comes any closer to the setting.
func (s *spread) settle() (d distances) {
	locals := slices.Repeat([]distance{remote}, s.Locals)
	for local, reach := range s.entered.locals {
		if local < len(locals) && reach == itself {
			locals[local] = firstHand
		}
	}
	for pass, news := 0, true; news && pass < maxPasses; pass++ {
		d, news = s.measure(locals), false
		for use := range usesIn(s.Site) {
			if use.Form == outline.Local && use.Is(outline.Write) {
				if stored := s.stored(d, use); stored < locals[use.Local] {
					locals[use.Local], news = stored, true
				}
			}
		}
	}
	return d
}

// measure is one pass, given the distance of each local.
func (s *spread) measure(locals []distance) distances {
	all := slices.Repeat([]distance{remote}, len(s.Groups))
	d := distances{values: all, guards: slices.Clone(all), others: make([]distance, len(all))}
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
		d.values[use.Group] = min(d.values[use.Group], own)
		variable := use.Form == outline.Local || use.Form == outline.Member && ofLocal
		indexed := i > 0 && s.Uses[i-1].Is(outline.Key) && s.takes[i-1] == itself
		if ofLocal = variable && use.Is(outline.Base) && !indexed; variable && use.Is(outline.Read) && !use.Is(outline.Base) && !indexed {
			d.others[use.Group] = max(d.others[use.Group], own)
		}
	}
	for i, group := range slices.Backward(s.Groups) {
		if group.Parent == outline.NoGroup {
			continue
		}
		d.values[group.Parent] = min(d.values[group.Parent], d.values[i])
		if !gives[i] {
			d.others[group.Parent] = max(d.others[group.Parent], d.others[i])
		}
	}
	for i, group := range s.Groups {
		if group.Guard != outline.NoGroup {
			if d.guards[i] = d.guards[group.Guard]; s.decides(group.Guard) {
				d.guards[i] = min(d.guards[i], d.values[group.Guard])
			}
		}
		if s.entered.whole {
			d.guards[i] = min(d.guards[i], firstHand)
		}
	}
	return d
}

// stored returns the distance of what a use is written with. A variable that is named for the setting has it at first hand.
func (s *spread) stored(d distances, use *outline.Use) distance {
	from := remote
	if s.given(use) == itself {
		source := use.Group
		if use.Is(outline.Address) {
			source = s.Groups[source].Parent
		}
		from = max(d.values[source], firstHand)
	} else if !s.guarded[use.Group] {
		return remote
	}
	if d.guards[use.Group] <= firstHand {
		from = min(from, d.guards[use.Group])
	}
	if d.others[use.Group] > from {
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
			case near.given(use) == itself && (!use.Is(outline.Call) || near.distances.values[use.Group] <= firstHand):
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
		near := s.near()
		for use := range usesIn(s.Site) {
			if use.Is(outline.Write) && f.source.Refers(s.Unit, use, field) == outline.Yes {
				if fed = true; near.given(use) > unreached || s.stored(near.distances, use) < remote {
					return false
				}
			}
		}
	}
	return fed
}
