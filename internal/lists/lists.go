// Package lists has the operations on slices that package slices lacks.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Prefer keeps the items that pass a test, unless none does.
func Prefer[T any](items []T, better func(T) bool) []T {
	if !slices.ContainsFunc(items, better) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !better(item) })
}

// AppendNew appends those of some items that the list does not have.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Abridge lists the first few names, for a message.
func Abridge(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", Join(names[:most]), len(names)-most)
	}
	return Join(names)
}

// Join lists words for a message.
func Join[T ~string](words []T) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, ", ")
}

// Filter returns the items that pass a test. It changes nothing, and allocates only if it drops any.
func Filter[T any](items []T, keep func(T) bool) []T {
	if !slices.ContainsFunc(items, func(item T) bool { return !keep(item) }) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// First returns up to n items from the start of a list.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// OneOf reads a word of a closed set, in any letter case and with dashes for underscores.
func OneOf[T ~string](what string, word T, allowed []T) (T, error) {
	folded := T(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(word))), "-", "_"))
	if slices.Contains(allowed, folded) {
		return folded, nil
	}
	return word, fmt.Errorf("unknown %s %q: use one of %s", what, word, Join(allowed))
}
