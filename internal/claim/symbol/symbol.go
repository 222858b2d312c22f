// Package symbol reads the many ways in which languages and people spell the name of a declaration.
package symbol

import (
	"strings"
	"unicode"
)

// Qualifier stands between a symbol's name and what tells it from its overloads: the words of each parameter, or an interface.
const Qualifier = "@"

// Normalize rewrites each accepted spelling of a symbol as dotted names, with any [Qualifier] after them.
func Normalize(name string) string {
	if !strings.ContainsAny(name, `(*:[#<\>`) && !strings.Contains(name, ".prototype.") {
		return name
	}
	typed := strings.TrimSpace(name)
	var qualifiers []string
	if head, member, ok := strings.Cut(typed, ">::"); ok && strings.HasPrefix(head, "<") && strings.Contains(head, " as ") {
		typ, iface, _ := strings.Cut(head[1:], " as ")
		typed, qualifiers = typ+"::"+member, []string{Word(iface)}
	} else if open := strings.LastIndexByte(typed, '('); open > 0 && typed[open-1] != '.' && strings.HasSuffix(typed, ")") {
		for parameter := range strings.SplitSeq(dottedName("x"+strings.NewReplacer("[]", " array", "...", " array").Replace(typed[open+1:len(typed)-1]), true)[1:], ",") {
			qualifiers = append(qualifiers, strings.Join(strings.FieldsFunc(parameter, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "+"))
		}
	}
	dotted := dottedName(typed, false)
	if strings.Contains(dotted, " ") || strings.HasPrefix(dotted, "<") && strings.Contains(typed, " ") {
		return name
	}
	return strings.TrimSuffix(dotted+Qualifier+strings.Join(qualifiers, ","), Qualifier)
}

// dottedName drops all that is in brackets after a name. Unless it is a list of types, it also writes each separator as a dot.
func dottedName(name string, types bool) string {
	if class, method, ok := strings.Cut(name, "#"); ok && !types && strings.Trim(method, "0123456789") != "" {
		name = strings.TrimPrefix(strings.TrimSuffix(class, ".")+"."+method, ".")
	}
	name = strings.TrimPrefix(name, `\`)
	name = strings.NewReplacer("::<", "<", "::$", ".", "::", ".", "->", ".", `\`, ".", ".prototype.", ".").Replace(name)
	var dotted []byte
	depth := 0 // inside type parameters or a list of parameters
	for _, b := range []byte(name) {
		afterName := len(dotted) > 0 && dotted[len(dotted)-1] != '.'
		switch {
		case b == '[' || (b == '<' || b == '(') && afterName:
			depth++
		case depth > 0 && (b == ']' || b == '>' || b == ')'):
			depth--
		case depth == 0 && b != '(' && b != ')' && b != '*':
			dotted = append(dotted, b)
		}
	}
	return string(dotted)
}

// Word returns the last part of a symbol's name, which its declaration must spell.
func Word(name string) string {
	name, _, _ = strings.Cut(Normalize(name), Qualifier)
	word, _, _ := strings.Cut(name[strings.LastIndexByte(name, '.')+1:], "#")
	return strings.TrimSuffix(word, "!") // it may be a macro's, which is declared without
}
