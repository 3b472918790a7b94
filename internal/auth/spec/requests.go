package spec

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Requests is a set of requests by method and path, in Istio's patterns. The zero value is all of them.
// What the patterns cannot express exactly, Intersect and Minus widen.
type Requests struct {
	Methods    []string `json:"methods,omitempty"`
	Paths      []string `json:"paths,omitempty"`
	NotPaths   []string `json:"notPaths,omitempty"`
	NotMethods []string `json:"notMethods,omitempty"`
}

// OfRule returns what a rule selects, as Istio gets it.
func OfRule(rule index.Rule) Requests {
	return Requests{Methods: rule.Methods, NotMethods: rule.NotMethods, Paths: istioPaths(rule.Paths), NotPaths: istioPaths(rule.NotPaths)}
}

// ByMethod returns what some matches come to: one set for any method, and then one for each that is named.
func ByMethod(matches []index.RouteMatch) []Requests {
	paths, methods := map[string][]string{}, []string(nil)
	for _, m := range matches {
		methods, paths[m.Method] = append(methods, m.Method), append(paths[m.Method], matchPaths(m)...)
	}
	return lists.Map(lists.Set(methods), func(method string) Requests {
		var r Requests
		if method != "" {
			r.Methods = []string{method}
		}
		if !slices.Contains(paths[method], anyValue) {
			r.Paths = lists.Set(paths[method])
		}
		return r
	})
}

// OddPaths returns sets for the paths that a template of r's is meant for, and that Envoy's operators do not match
// for their characters: all that lies under the template's fixed prefix, and that {**} misses there.
func (r Requests) OddPaths() (odd []Requests) {
	for _, head := range lists.Set(lists.Map(lists.Where(r.Paths, IsTemplate), literalHead)) {
		part := r
		part.Paths, part.NotPaths = []string{head + "*"}, append(slices.Clip(r.NotPaths), head+manySegments)
		odd = append(odd, part)
	}
	return odd
}

// Has reports whether a request is in the set. The path is normalised.
func (r Requests) Has(method, path string) bool {
	fits := func(pattern string) bool { return matchPath(pattern, path) }
	return r.hasMethod(method) && slices.ContainsFunc(orAny(r.Paths), fits) && !slices.ContainsFunc(r.NotPaths, fits)
}

func (r Requests) anyMethod() bool {
	return len(r.Methods) == 0 || slices.Contains(r.Methods, anyValue)
}

func (r Requests) hasMethod(method string) bool {
	return (r.anyMethod() || slices.Contains(r.Methods, method)) && !slices.Contains(r.NotMethods, method)
}

// Intersect returns at least the requests that are in both, and none that bound lacks. With some false there is none.
func (r Requests) Intersect(bound Requests) (both Requests, some bool) {
	switch {
	case !r.anyMethod():
		both.Methods = lists.Where(r.Methods, func(method string) bool { return r.hasMethod(method) && bound.hasMethod(method) })
	case !bound.anyMethod():
		both.Methods = lists.Where(bound.Methods, func(method string) bool { return r.hasMethod(method) && bound.hasMethod(method) })
	default:
		both.NotMethods = lists.Set(slices.Concat(r.NotMethods, bound.NotMethods))
	}
	if both.Methods == nil && (!r.anyMethod() || !bound.anyMethod()) {
		return both, false
	}
	both.Paths, some = intersectPaths(r.Paths, bound.Paths)
	if !some {
		return both, false
	}
	both.NotPaths = lists.Set(slices.Concat(r.NotPaths, bound.NotPaths))
	return both, slices.ContainsFunc(orAny(both.Paths), func(path string) bool { return !withinAny(path, both.NotPaths) })
}

// Overlaps reports whether some request may be in both.
func (r Requests) Overlaps(other Requests) bool {
	_, some := r.Intersect(other)
	return some
}

// Minus returns sets that together have at least the requests that are in none of the others. It gives
// up, with complete false, once that takes more than most.
func (r Requests) Minus(others []Requests, most int) (parts []Requests, complete bool) {
	parts = []Requests{r}
	for _, other := range others {
		var left []Requests
		for _, part := range parts {
			left = append(left, part.minus(other)...)
		}
		if len(left) > most {
			return nil, false
		}
		parts = left
	}
	return parts, true
}

// Subtract is Minus for some sets. Where that gives up, it keeps the set whole.
func Subtract(all, others []Requests) (left []Requests) {
	const most = 256
	for _, part := range all {
		rest, complete := part.Minus(others, most)
		if !complete {
			rest = []Requests{part}
		}
		left = append(left, rest...)
	}
	return left
}

// Intersections returns at least the requests that are in one of a and in one of b.
func Intersections(a, b []Requests) (both []Requests) {
	for _, first := range a {
		for _, second := range b {
			if part, some := first.Intersect(second); some {
				both = append(both, part)
			}
		}
	}
	return both
}

func (r Requests) minus(other Requests) (parts []Requests) {
	if !r.Overlaps(other) {
		return []Requests{r}
	}
	outside := []Requests{{Methods: other.Methods, NotMethods: other.NotMethods, NotPaths: orAny(other.Paths)}}
	if len(other.NotPaths) > 0 {
		outside = append(outside, Requests{Methods: other.Methods, NotMethods: other.NotMethods, Paths: other.NotPaths})
	}
	if !other.anyMethod() {
		outside = append(outside, Requests{NotMethods: other.Methods})
	}
	if len(other.NotMethods) > 0 {
		outside = append(outside, Requests{Methods: other.NotMethods})
	}
	for _, rest := range outside {
		if part, some := rest.Intersect(r); some {
			parts = append(parts, part)
		}
	}
	return parts
}
