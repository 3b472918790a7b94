package conformance

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// authConfig is what decides whose scheme judges a request. The worlds' own schemes have only an
// authentication, so every authorization is one that hostwarden added.
type authConfig struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		Hosts          []string
		Authentication map[string]struct{ When []pattern }
		Authorization  map[string]struct {
			When            []pattern
			PatternMatching struct{ Patterns []pattern }
		}
	}
}

func (c *authConfig) policy() string {
	return "AuthPolicy " + c.Metadata.Annotations["hostwarden.io/policy"]
}

// checkRequest is what Envoy tells Authorino.
type checkRequest struct {
	host, path string
	// key is context_extensions.host, if the route has one.
	key string
}

// lookUp finds the AuthConfig as Authorino does: by case, the whole string first, and then up to its
// first colon.
func lookUp(configs []authConfig, r checkRequest) *authConfig {
	name := r.host
	if r.key != "" {
		name = r.key
	}
	if found := closest(configs, name); found != nil {
		return found
	}
	name, _, _ = strings.Cut(name, ":")
	return closest(configs, name)
}

// closest also lets *.x.com answer for x.com itself, as Authorino's tree does.
func closest(configs []authConfig, name string) *authConfig {
	candidates := []string{name}
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, ".") {
		candidates = append(candidates, "*."+rest)
	}
	for _, candidate := range append(candidates, "*") {
		if i := slices.IndexFunc(configs, func(c authConfig) bool { return slices.Contains(c.Spec.Hosts, candidate) }); i >= 0 {
			return &configs[i]
		}
	}
	return nil
}

// denies reports whether an added authorization refuses the request, whatever its credentials.
func (c *authConfig) denies(r checkRequest) bool {
	for _, a := range c.Spec.Authorization {
		if a.PatternMatching.Patterns == nil {
			panic("the model knows no authorization but patternMatching")
		}
		if allHold(a.When, r) && !allHold(a.PatternMatching.Patterns, r) {
			return true
		}
	}
	return false
}

// authenticates reports whether the scheme gets to see the request's credentials.
func (c *authConfig) authenticates(r checkRequest) bool {
	for _, a := range c.Spec.Authentication {
		if allHold(a.When, r) {
			return true
		}
	}
	return false
}

type pattern struct {
	Selector, Operator, Value, Predicate string
	All, Any                             []pattern
}

func allHold(patterns []pattern, r checkRequest) bool {
	return !slices.ContainsFunc(patterns, func(p pattern) bool { return !p.holds(r) })
}

func (p pattern) holds(r checkRequest) bool {
	switch {
	case p.Predicate == "false":
		return false
	case p.Predicate != "":
		return holdsCEL(p.Predicate, r)
	case p.All != nil:
		return allHold(p.All, r)
	case p.Any != nil:
		return slices.ContainsFunc(p.Any, func(p pattern) bool { return p.holds(r) })
	}
	value, known := map[string]string{
		"request.host": r.host, "context.request.http.host": r.host, "context.context_extensions.host": r.key,
	}[p.Selector]
	switch {
	case known && p.Operator == "matches":
		return matchesPart(p.Value, value)
	case known && (p.Operator == "eq" || p.Operator == "neq"):
		return (value == p.Value) == (p.Operator == "eq")
	}
	return unknown(p)
}

var celMatch = regexp.MustCompile(`^(!?)request\.(host|path)\.matches\((".*")\)$`)

// holdsCEL knows the one form of predicate that hostwarden writes.
func holdsCEL(predicate string, r checkRequest) bool {
	parts := celMatch.FindStringSubmatch(predicate)
	if parts == nil {
		return unknown(predicate)
	}
	expression, err := strconv.Unquote(parts[3])
	if err != nil {
		return unknown(predicate)
	}
	return matchesPart(expression, map[string]string{"host": r.host, "path": r.path}[parts[2]]) == (parts[1] == "")
}
