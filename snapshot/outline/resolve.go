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

// Certainty says how surely a use refers to a declaration.
type Certainty uint8

// The degrees of certainty.
const (
	No Certainty = iota
	// Maybe is enough to depend on a use, and too little to cite it.
	Maybe
	Yes
)

// Refers reports whether a use, in a file, refers to a declaration.
func (s *Source) Refers(from *Unit, use *Use, target Site) Certainty {
	named := use.Name == target.Name || use.Name == target.Called() || strings.HasPrefix(use.Name, "#") && target.Kind == Variable
	if !named || use.Form != Member && (use.Form != Global || target.Owner != "" && from.Modules == nil) {
		return No
	}
	switch v := s.use(from, use); {
	case v.class == declared && target.Constructs && v.site.Kind == Type:
		return s.constructs(use, v.site, target)
	case v.class == declared && v.site.FullName() == target.FullName() && v.site.Unit.Path == target.Unit.Path && from.Modules != nil:
		return among(overloads(v.site, use), target)
	case v.class == declared && v.site.Same(target):
		return Yes
	case v.class == declared:
		return s.dispatches(from, use, v.site, target)
	case v.class != unknown && v.class != returned || target.Owner == "" || use.Name != target.Name || use.Form == Global:
		return No
	case v.class == unknown && s.soleMember(from, use).Same(target):
		return Yes
	default:
		return Maybe
	}
}

// Target returns the declaration that a use surely refers to, or a zero Site.
func (s *Source) Target(from *Unit, use *Use) Site {
	if use.Form != Global && use.Form != Member {
		return Site{}
	}
	v := s.use(from, use)
	if v.class == unknown && use.Form == Member {
		return s.soleMember(from, use)
	}
	if v.class == declared && v.site.Repeat > 0 && from.Modules != nil {
		return overloads(v.site, use)[0]
	}
	return v.site
}

// TypeOf returns the declaration of a variable's type, or of the type that it collects.
func (s *Source) TypeOf(variable Site) Site {
	s.steps = 0
	return s.typeOfSite(variable).site
}

// DefinedAs returns the declaration of the type that another is defined as, or collects.
func (s *Source) DefinedAs(typ Site) Site {
	s.steps = 0
	return s.typeOf(typ, typ.Type).site
}

// ResultOf returns the declaration of the type that a function gives first, or a zero Site.
func (s *Source) ResultOf(function Site) Site {
	if function.Decl != nil && function.Kind == Type && function.Unit.Modules != nil {
		return function
	}
	if function.Decl == nil || len(function.Results) == 0 {
		return Site{}
	}
	s.steps = 0
	return s.typeOf(function, function.Results[0]).site
}

func (s *Source) use(from *Unit, use *Use) value {
	s.steps = 0
	if use.Of != nil && use.Of.Op == Alias {
		return s.global(from, use.Of.Name, use.Of.Of)
	}
	if use.Form == Global {
		return s.global(from, use.Name, use.Of)
	}
	return s.named(from, &Expr{Op: Selected, Name: use.Name, Of: use.Of})
}

// soleMember returns the member of a name if just one owner that a file can see has one.
func (s *Source) soleMember(from *Unit, use *Use) Site {
	if from.Modules != nil {
		return s.likelyMember(from, use)
	}
	var sole Site
	for _, pkg := range s.Visible(from) {
		for _, site := range s.declarations(pkg, anyOwner, use.Name) {
			switch {
			case site.Owner == "" || site.Unit.Test && !from.Test:
			case sole.Decl != nil:
				return Site{}
			default:
				sole = site
			}
		}
	}
	return sole
}

// named resolves an expression that names a declaration or a package.
func (s *Source) named(unit *Unit, e *Expr) value {
	switch {
	case e == nil:
		return value{}
	case e.Op == Named:
		return s.global(unit, e.Name, e.Of)
	case e.Op == Own:
		return s.own(unit, e.Name)
	case e.Op == Held:
		return s.named(unit, e.Of)
	case e.Op == Instance:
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

func (s *Source) enter() bool {
	if s.steps++; s.depth >= maxDepth || s.steps > maxSteps {
		return false
	}
	s.depth++
	return true
}

func (s *Source) leave() { s.depth-- }
