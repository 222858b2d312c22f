package outline

import "strings"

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
	return s.typeOfSite(variable).site
}

// DefinedAs returns the declaration of the type that another is defined as, or collects.
func (s *Source) DefinedAs(typ Site) Site {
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
	return s.typeOf(function, function.Results[0]).site
}

func (s *Source) use(from *Unit, use *Use) value {
	if use.Of != nil && use.Of.Op == Alias {
		return s.global(from, use.Of.Name, use.Of.Of)
	}
	if use.Form == Global {
		return s.global(from, use.Name, use.Of)
	}
	return s.named(from, &Expr{Op: Selected, Name: use.Name, Of: use.Of})
}

// Undeclared reports whether a use is of a member that no outline has, on a value of no type that one has.
func (s *Source) Undeclared(from *Unit, use *Use) bool {
	owner := s.typeOf(Site{Unit: from}, use.Of)
	return s.use(from, use).class != declared && (owner.class != declared || owner.site.Kind != Type)
}
