package index

import (
	"regexp"
	"slices"
)

// challengePath has no character that a controller could take for a pattern, or use to leave the folder.
var challengePath = regexp.MustCompile(`^/\.well-known/acme-challenge(/[-_A-Za-z0-9]*)?$`)

// IsChallengePath reports whether a path or a prefix is only for ACME's HTTP-01 challenges.
func IsChallengePath(path string) bool { return challengePath.MatchString(path) }

// wireAction is what a rule of a route does with a request.
type wireAction struct {
	BackendRefs []wireBackend `json:"backendRefs"`
	Filters     []wireFilter  `json:"filters"`
}

type wireBackend struct {
	Filters []struct{} `json:"filters"`
}

type wireFilter struct {
	Type            string `json:"type"`
	RequestRedirect *struct {
		Hostname string    `json:"hostname"`
		Path     *struct{} `json:"path"`
	} `json:"requestRedirect"`
}

func (w wireAction) hasFilter(types ...string) bool {
	return slices.ContainsFunc(w.Filters, func(f wireFilter) bool { return slices.Contains(types, f.Type) })
}

// onlyRedirects reports whether a rule answers with a redirect, and has nothing that could pass a request on.
func (w wireAction) onlyRedirects() bool {
	return len(w.BackendRefs) == 0 && w.hasFilter("RequestRedirect") && !w.hasFilter("RequestMirror", "ExtensionRef")
}

// solvesOrRedirects reports whether a rule only answers ACME challenges, or only changes the scheme or the port.
func (w wireRouteRule) solvesOrRedirects() bool {
	if len(w.BackendRefs) == 0 && len(w.Filters) == 1 {
		redirect := w.Filters[0].RequestRedirect
		if redirect != nil && redirect.Hostname == "" && redirect.Path == nil {
			return true
		}
	}
	return len(w.Matches) > 0 && !slices.ContainsFunc(w.Matches, func(m wireMatch) bool {
		return m.Path.Type == PathExpression || !IsChallengePath(m.Path.text())
	})
}

// onlySolves reports whether a rule passes on nothing but ACME challenges, and those as they came.
func (w wireRouteRule) onlySolves() bool {
	filtered := len(w.Filters) > 0 || slices.ContainsFunc(w.BackendRefs, func(b wireBackend) bool { return len(b.Filters) > 0 })
	other := func(m wireMatch) bool { return m.Path.Type != PathExact || !IsChallengePath(m.Path.text()) }
	return len(w.Matches) > 0 && !filtered && !slices.ContainsFunc(w.Matches, other)
}
