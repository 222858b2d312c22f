package outline

import "slices"

// inherited finds a member that is not written in its type: one from a base, or from another file.
func (s *Source) inherited(owner Site, name string) value {
	if owner.Kind == Namespace {
		return s.imported(owner.Unit, owner.FullName(), name)
	}
	if owner.Unit.OpenTypes && owner.Kind == Type {
		for _, site := range s.anywhere(owner.Unit, name, owner.Name) {
			if site.Owner == owner.Name && s.OwnerOf(site).Same(owner) {
				return value{class: declared, site: site}
			}
		}
	}
	var found value
	for _, base := range append(slices.Clip(owner.Bases), owner.Type) {
		switch t := s.typeOf(owner, base); {
		case base == nil || base.Op == Inline:
		case t.class == declared && t.layer == nil:
			if v := s.member(t.site, name); v.class == declared {
				return v
			}
		case t.class == foreign:
			found = t
		}
	}
	return found
}

// anywhere returns the members of a name, in the files of a language that also hold another word.
func (s *Source) anywhere(like *Unit, name, word string) []Site {
	key := lookup{like.Family, anyOwner + word, name}
	sites, ok := s.lookups[key]
	if !ok {
		query := Query{Words: []string{name, word}, Declares: name, Keep: func(u *Unit) bool { return u.Family == like.Family && !u.Foreign }}
		for unit := range s.Search(query) {
			sites = append(sites, slices.DeleteFunc(slices.Clone(unit.named(name)), func(m Site) bool { return m.Owner == "" || m.Inner })...)
		}
		s.lookups[key] = sites
	}
	return sites
}

// extends reports whether a type names another among its bases, or theirs.
func (s *Source) extends(typ, base Site) bool {
	if !s.enter() {
		return false
	}
	defer s.leave()
	return slices.ContainsFunc(typ.Bases, func(e *Expr) bool {
		t := s.typeOf(typ, e)
		return t.class == declared && (t.site.Same(base) || s.extends(t.site, base))
	})
}

// Redeclares reports whether a member has the name of one that its type inherits.
// Where fields are made by assignment, the two are one field.
func (s *Source) Redeclares(member, inherited Site) bool {
	if member.Decl == nil || member.Name != inherited.Name || member.Owner == "" || inherited.Owner == "" {
		return false
	}
	owner, base := s.OwnerOf(member), s.OwnerOf(inherited)
	return owner.Decl != nil && s.extends(owner, base)
}

// overloads returns which of the declarations that share a name a use can mean. There is at least one.
func overloads(first Site, use *Use) []Site {
	sites := slices.DeleteFunc(slices.Clone(first.Unit.named(first.Name)), func(s Site) bool { return s.Owner != first.Owner })
	arguments := int(use.Arguments)
	if use.Is(Write) && !use.Is(Call) {
		arguments = 1 // a property's setter
	}
	for _, fits := range []func(Site) bool{
		func(s Site) bool { return (s.Kind == Function) == use.Is(Call) },
		func(s Site) bool { return s.Kind != Function || s.Params == arguments },
	} {
		if slices.ContainsFunc(sites, fits) {
			sites = slices.DeleteFunc(sites, func(s Site) bool { return !fits(s) })
		}
	}
	if len(sites) == 0 {
		return []Site{first}
	}
	return sites
}

func among(possible []Site, target Site) Certainty {
	switch {
	case !slices.ContainsFunc(possible, target.Same):
		return No
	case len(possible) > 1:
		return Maybe
	}
	return Yes
}

// constructs says whether a use of a type runs a constructor.
func (s *Source) constructs(use *Use, typ, constructor Site) Certainty {
	if !use.Is(Call) || !typ.Same(s.OwnerOf(constructor)) {
		return No
	}
	return among(overloads(constructor, use), constructor)
}

func constructorsOf(typ Site) []Site {
	return slices.DeleteFunc(Members(typ), func(m Site) bool { return !m.Constructs })
}

// accepted resolves the type of a parameter of a function, or of a type's constructor.
func (s *Source) accepted(callee value, index int) value {
	if callee.class == declared {
		function := append(constructorsOf(callee.site), callee.site)[0]
		if index < len(function.Parameters) {
			if v := s.typeOf(function, function.Parameters[index].Type); v.class == declared {
				return v
			}
		}
	}
	return value{class: foreign}
}

// built finds the field in which a call of a type stores an argument.
func (s *Source) built(typ value, argument string) value {
	if typ.class != declared || typ.site.Kind != Type {
		return value{class: foreign}
	}
	constructors := constructorsOf(typ.site)
	if len(constructors) == 0 {
		return s.member(typ.site, argument)
	}
	c, plain := constructors[0], map[int32]bool{}
	for _, use := range c.Uses {
		switch {
		case len(constructors) > 1 || c.Groups[use.Group].Shape != Statement:
		case use.Form == Local && use.Mode == Read:
			plain[use.Group] = int(use.Local) < c.Params && (use.Name == argument || Positional(int(use.Local)) == argument)
		case use.Form != Local && use.Mode == Write && plain[use.Group]:
			if v := s.member(typ.site, use.Name); v.class == declared {
				return v
			}
		}
	}
	return value{class: foreign}
}
