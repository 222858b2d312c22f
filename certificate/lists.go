package certificate

import "slices"

// prefer keeps the items that pass a test, unless none does.
func prefer[T any](items []T, better func(T) bool) []T {
	if !slices.ContainsFunc(items, better) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !better(item) })
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
