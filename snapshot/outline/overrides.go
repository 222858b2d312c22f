package outline

import "strings"

// Setter is the Selector of the half of a property that stores its value.
const Setter = "set"

// Redeclares reports whether a member has the name of one that its type inherits.
// Where fields are made by assignment, the two are one field.
func (s *Source) Redeclares(member, inherited Site) bool {
	if member.Decl == nil || member.Name != inherited.Name || member.Owner == "" || inherited.Owner == "" {
		return false
	}
	owner, base := s.OwnerOf(member), s.OwnerOf(inherited)
	s.steps = 0
	return owner.Decl != nil && s.extends(owner, base)
}

// EveryField is the name of a member use that fills a record from a mapping, as in Config(**values).
const EveryField = "**"

// Keyed returns the name of a member use that stands for a dictionary's key.
func Keyed(key string) string { return "[" + key + "]" }

// underImport reports whether an import is in scope anywhere in a declaration.
func (s Site) underImport(i Import) bool {
	name, within := s.FullName()+".", i.Within+"."
	return i.Within == "" || strings.HasPrefix(name, within) || strings.HasPrefix(within, name)
}
