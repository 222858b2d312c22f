package outline

import (
	"strconv"
	"strings"
)

// Bounds on following one expression, since types may be defined in circles.
const (
	maxDepth = 64
	maxSteps = 4096
)

// A value is what an expression was resolved to.
type value struct {
	class class
	site  Site
	pkg   string
	// layer is the outermost of the collections that are wrapped round the type, if any.
	layer *layer
}

type layer struct {
	// key is the type of its keys, as written in a declaration.
	key   *Expr
	in    Site
	inner *layer
}

type class uint8

const (
	unknown class = iota
	// declared: a declaration in the repository, or a value of the type that it is.
	declared
	ofPackage
	// foreign: a package or a type from outside the repository.
	foreign
	// returned: a result of foreign code. It is foreign unless that code is generic.
	returned
)

// named resolves an expression that names a declaration or a package.
func (s *Source) named(unit *Unit, e *Expr) value {
	switch {
	case e == nil:
		return value{}
	case e.Op == Named:
		return s.global(unit, e.Name, e.Of)
	case e.Op == Own:
		if site := unit.find(splitName(e.Name)); site.Decl != nil {
			return value{class: declared, site: site}
		}
		return value{}
	case e.Op == Held || e.Op == Instance:
		return s.named(unit, e.Of)
	case e.Op != Selected:
		return value{}
	case e.Of != nil && e.Of.Op == Built:
		return s.built(s.named(unit, e.Of.Of), e.Name)
	}
	switch of := s.typeOf(Site{Unit: unit}, e.Of); {
	case of.layer != nil:
		return value{class: foreign}
	case of.class == ofPackage && unit.Modules != nil:
		return s.selectFrom(unit, of, e.Name)
	case of.class == ofPackage:
		if site := s.exported(of.pkg, e.Name); site.Decl != nil {
			return value{class: declared, site: site}
		}
		return value{class: foreign}
	case of.class == declared:
		return s.member(of.site, e.Name)
	default:
		return of
	}
}

// member finds a type's member: its own, or else one that it gains from another type.
func (s *Source) member(owner Site, name string) value {
	if !s.enter() {
		return value{}
	}
	defer s.leave()
	position, positional := strings.CutPrefix(name, "#")
	if !positional {
		if site := s.beside(owner.Unit, owner.FullName(), name); site.Decl != nil {
			return value{class: declared, site: site}
		}
	}
	members := Members(owner)
	if owner.Unit.Modules != nil && !positional {
		return s.inherited(owner, name)
	}
	if i, err := strconv.Atoi(position); positional && err == nil && 0 <= i && i < len(members) && members[i].Kind != Function {
		return value{class: declared, site: members[i]}
	}
	var found value
	for _, m := range append(members, owner) {
		if !m.Embedded && m != owner || m.Type == nil || m.Type.Op == Inline {
			continue
		}
		switch t := s.typeOf(m, m.Type); {
		case t.class == declared && t.layer == nil:
			if v := s.member(t.site, name); v.class == declared {
				return v
			} else if v.class == foreign {
				found = v
			}
		case t.class == foreign && m.Type.Op != Other || t.layer != nil:
			found = value{class: foreign}
		}
	}
	return found
}

// typeOf resolves the type of an expression that is written in a declaration.
func (s *Source) typeOf(in Site, e *Expr) value {
	if e == nil || !s.enter() {
		return value{}
	}
	defer s.leave()
	switch e.Op {
	case Held:
		return s.typeOf(in, e.Of)
	case Own:
		return s.named(in.Unit, e)
	case Accepted:
		return s.accepted(s.named(in.Unit, e.Of), int(e.Index))
	case Named, Selected:
		v := s.named(in.Unit, e)
		if v.class == declared && v.site.Repeat > 0 && in.Unit.Modules != nil {
			v.site = overloads(v.site, &Use{Mode: Read})[0]
		}
		if v.class == declared {
			return s.typeOfSite(v.site)
		}
		return v
	case Result:
		return s.result(s.named(in.Unit, e.Of), int(e.Index))
	case Element:
		v := s.collection(s.typeOf(in, e.Of))
		if v.layer != nil {
			v.layer = v.layer.inner
		}
		return v
	case KeyOf:
		if outer := s.collection(s.typeOf(in, e.Of)).layer; outer != nil {
			return s.typeOf(outer.in, outer.key)
		}
	case Collection:
		v := s.typeOf(in, e.Of)
		v.layer = &layer{key: e.By, in: in, inner: v.layer}
		return v
	case Instance:
		// A foreign generic type hands back values of its arguments, which may be ours.
		if v := s.typeOf(in, e.Of); v.class == declared {
			return v
		}
	case Inline:
		if in.Decl != nil {
			return value{class: declared, site: in}
		}
	case Other:
		return value{class: foreign}
	}
	return value{}
}

func (s *Source) typeOfSite(site Site) value {
	if site.Kind == Type || site.Kind == Namespace {
		return value{class: declared, site: site}
	}
	if site.Kind == Function && len(site.Results) > 0 && site.Unit.Untyped && site.Params == 0 && site.Owner != "" {
		return s.typeOf(site, site.Results[0]) // a property
	}
	return s.typeOf(site, site.Type)
}

func (s *Source) result(callee value, index int) value {
	switch {
	case callee.class == foreign || callee.class == returned:
		return value{class: returned}
	case callee.class != declared:
		return value{}
	case callee.site.Kind == Type:
		return callee
	case callee.site.Repeat > 0 && callee.site.Kind != Function && callee.site.Unit.Modules != nil:
		if method := overloads(callee.site, &Use{Mode: Call})[0]; len(method.Results) > 0 {
			return s.typeOf(method, method.Results[0])
		}
		return value{}
	case index < len(callee.site.Results):
		return s.typeOf(callee.site, callee.site.Results[index])
	default:
		return value{}
	}
}

// collection follows named types to the collection that they are defined as.
func (s *Source) collection(v value) value {
	for i := 0; v.class == declared && v.layer == nil; i++ {
		if i == maxDepth || v.site.Type == nil || v.site.Type.Op == Inline {
			return value{}
		}
		v = s.typeOf(v.site, v.site.Type)
	}
	return v
}

// enter reports whether resolving may go a level deeper. If so, leave must follow.
func (s *Source) enter() bool {
	if s.depth == 0 {
		s.steps = 0
	}
	if s.steps++; s.depth >= maxDepth || s.steps > maxSteps {
		return false
	}
	s.depth++
	return true
}

func (s *Source) leave() { s.depth-- }
