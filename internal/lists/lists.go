// Package lists owns the few operations on slices that package slices lacks. None changes its argument.
package lists

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Set returns the values sorted and without repeats.
func Set[S ~[]T, T cmp.Ordered](values S) S {
	if len(values) == 0 {
		return nil
	}
	values = slices.Clone(values)
	slices.Sort(values)
	return slices.Compact(values)
}

// Names is Set for the names of objects.
func Names(names []types.NamespacedName) []types.NamespacedName {
	if len(names) < 2 {
		return names
	}
	byText := func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }
	return slices.Compact(slices.SortedFunc(slices.Values(names), byText))
}

// Where returns the values that pass, or nil.
func Where[S ~[]T, T any](values S, keep func(T) bool) (kept S) {
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// Without returns the values that do not pass, or nil.
func Without[S ~[]T, T any](values S, drop func(T) bool) S {
	return Where(values, func(value T) bool { return !drop(value) })
}

// Map returns what a function makes of each value, or nil.
func Map[S ~[]T, T, U any](values S, convert func(T) U) (converted []U) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

// All reports whether every value passes.
func All[S ~[]T, T any](values S, test func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !test(value) })
}

// Brief joins the first few values, for a message.
func Brief(values []string) string {
	const most = 5
	if len(values) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(values[:most], ", "), len(values)-most)
	}
	return strings.Join(values, ", ")
}
