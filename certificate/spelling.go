package certificate

import (
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
)

// isSetting reports whether a subject is one that code names by a string.
func isSetting(kind claim.Kind) bool {
	return kind == claim.CLIOption || kind == claim.ConfigurationKey
}

// isEnvironment reports whether a key is written as environment variables are.
func isEnvironment(subject claim.Subject) bool {
	return subject.Kind == claim.ConfigurationKey && subject.Name == strings.ToUpper(subject.Name)
}

// matchLiteral reports whether a literal is the option or the key, and whether it has an option's dashes.
func matchLiteral(literal string, subject claim.Subject) (is, dashed bool) {
	word := subject.Word()
	if subject.Kind == claim.ConfigurationKey {
		return literal == word, false
	}
	if subject.Kind != claim.CLIOption || len(literal) > len(word)+64 {
		return false, false
	}
	if strings.HasPrefix(literal, "-") && strings.ContainsAny(literal, "<[|/ ") {
		if is, ok := inFlags(literal, word); ok {
			return is, true
		}
	}
	// "--name=" is the start of one with its value, and "name, n" gives it an alias.
	aliases := strings.Split(strings.TrimSuffix(literal, "="), ",")
	for _, alias := range aliases {
		alias = strings.TrimSpace(alias)
		bare := strings.TrimPrefix(strings.TrimPrefix(alias, "-"), "-")
		switch {
		case bare == word:
			is, dashed = true, bare != alias
		case len(bare) != 1:
			return false, false
		}
	}
	return is && (dashed || !strings.HasSuffix(literal, "=")), dashed
}

// inFlags reads a list of an option's flags, such as "-r, --retries <n>" or "--colour/--no-colour".
func inFlags(literal, word string) (is, ok bool) {
	flags, _, _ := strings.Cut(strings.ReplaceAll(literal, "[", "<"), " <")
	var long []string
	for _, flag := range strings.FieldsFunc(flags, func(r rune) bool { return strings.ContainsRune(", |/", r) }) {
		if flag[0] != '-' {
			return false, false
		}
		if is = is || strings.TrimLeft(flag, "-") == word; len(flag) > len("-x") {
			long = append(long, flag)
		}
	}
	// Two long flags with only a space between them are a command line.
	return is, len(long) < 2 || strings.ContainsAny(flags, ",|/")
}

// spells reports whether a name is the subject's, in any style.
func spells(name string, subject claim.Subject) bool {
	folded := words.Fold(name)
	return folded != "" && folded == words.Fold(subject.Word())
}

// endsWith reports whether a name ends in another, as getRetries does in _retries.
func endsWith(name, end string) bool { return strings.HasSuffix(words.Fold(name), words.Fold(end)) }

// lastPart returns what follows the last dot of a name.
func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
