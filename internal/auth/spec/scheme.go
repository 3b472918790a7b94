package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	maxSchemeBytes = 256 << 10
	maxSchemeDepth = 48
)

// GuardName is that of the authorization rule that hostwarden adds to a scheme.
const GuardName = "hostwarden-guard"

// DenyAll stands in for a last good scheme that is lost, or would fail open. It is canonical JSON.
const DenyAll = `{"authentication":{"everyone":{"anonymous":{}}},` +
	`"authorization":{"deny-until-the-policy-is-valid":{"patternMatching":{"patterns":[{"predicate":"false"}]}}}}`

// Fields is a JSON object whose values are not read yet. It is nil for any other value.
type Fields map[string]json.RawMessage

// FieldsOf reads one level of an object.
func FieldsOf(raw json.RawMessage) (f Fields) {
	if json.Unmarshal(raw, &f) != nil {
		return nil
	}
	return f
}

// ItemsOf reads one level of a list.
func ItemsOf(raw json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(raw, &items) // the AuthConfig CRD refuses what is no list
	return items
}

// Names returns the keys, sorted.
func (f Fields) Names() []string { return slices.Sorted(maps.Keys(f)) }

func (f Fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text) // likewise
	return text
}

// checkScheme never quotes a value, since a scheme may hold secrets.
func checkScheme(scheme json.RawMessage) *Problem {
	switch {
	case len(scheme) > maxSchemeBytes:
		return Problemf(index.ReasonTooLarge, "spec.authScheme: is larger than %d KiB; shorten it, or let Authorino fetch large policies", maxSchemeBytes>>10)
	case depthOf(scheme) > maxSchemeDepth:
		return Problemf(index.ReasonTooLarge, "spec.authScheme: is nested more than %d deep; flatten it with named patterns", maxSchemeDepth)
	}
	if problem := CheckAuthentication(scheme); problem != nil {
		return problem
	}
	top := FieldsOf(scheme)
	if FieldsOf(top["authorization"])[GuardName] != nil {
		return Invalid("spec.authScheme.authorization[%q]: hostwarden adds a rule of this name; choose another", GuardName)
	}
	if FieldsOf(FieldsOf(top["response"])["success"])["filters"] != nil {
		return Invalid("spec.authScheme.response.success.filters: is Kuadrant's spelling; write spec.authScheme.response.success.dynamicMetadata")
	}
	for _, name := range FieldsOf(top["patterns"]).Names() {
		if FieldsOf(FieldsOf(top["patterns"])[name])["allOf"] != nil {
			return Invalid("spec.authScheme.patterns[%q].allOf: is Kuadrant's spelling; make the named pattern the list itself", name)
		}
	}
	return cmp.Or(checkDecisions(top), checkConditions(top, "metadata", "callbacks", "response.success.headers", "response.success.dynamicMetadata"))
}

func depthOf(scheme json.RawMessage) (deepest int) {
	dec := json.NewDecoder(strings.NewReader(string(scheme)))
	for depth := 0; deepest <= maxSchemeDepth; deepest = max(deepest, depth) {
		switch token, err := dec.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return deepest
}

// CheckAuthentication is the least that an AuthConfig must pass to be kept.
func CheckAuthentication(scheme json.RawMessage) *Problem {
	const spellItOut = "name a method, or spell anonymous access out as authentication: {everyone: {anonymous: {}}}"
	var top, methods Fields
	if len(scheme) > 0 && json.Unmarshal(scheme, &top) != nil {
		return Invalid("spec.authScheme: must be an object: the spec of an AuthConfig, without hosts")
	}
	if top["hosts"] != nil {
		return Invalid("spec.authScheme.hosts: hosts are computed from the target; remove the field, and narrow them in spec.rules[].hosts")
	}
	if top["identity"] != nil {
		return Invalid("spec.authScheme.identity: AuthConfig v1beta3 has no such field and would drop it; use spec.authScheme.authentication, " +
			"a map in which each item's name is its key, such as {keys: {apiKey: ...}}")
	}
	if raw := top["authentication"]; raw != nil && json.Unmarshal(raw, &methods) != nil {
		return Invalid("spec.authScheme.authentication: must be a map from names to methods, such as {keys: {apiKey: ...}}")
	}
	if len(methods) == 0 {
		return Invalid("spec.authScheme.authentication: is missing or empty, so Authorino would let everyone in; %s", spellItOut)
	}
	for _, name := range methods.Names() {
		// The API server drops a null even in a strict write, which could leave no method at all.
		if len(FieldsOf(methods[name])) == 0 {
			return Invalid("spec.authScheme.authentication[%q]: holds no method; %s", name, spellItOut)
		}
	}
	return nil
}

// FailsOpen reports whether a scheme that an earlier release took lets through what it should not.
func FailsOpen(scheme json.RawMessage) bool {
	return depthOf(scheme) <= maxSchemeDepth && checkDecisions(FieldsOf(scheme)) != nil
}

// checkDecisions checks the patterns that decide whether a request passes.
func checkDecisions(top Fields) *Problem {
	named := FieldsOf(top["patterns"])
	problem := checkPatterns("when", top["when"], named)
	for _, name := range named.Names() {
		problem = cmp.Or(problem, checkPatterns(fmt.Sprintf("patterns[%q]", name), named[name], nil))
	}
	rules := FieldsOf(top["authorization"])
	for _, name := range rules.Names() {
		field := fmt.Sprintf("authorization[%q].patternMatching.patterns", name)
		problem = cmp.Or(problem, checkPatterns(field, FieldsOf(FieldsOf(rules[name])["patternMatching"])["patterns"], named))
	}
	return cmp.Or(problem, checkConditions(top, "authentication", "authorization"))
}

// checkConditions checks the "when" of each entry in some sections.
func checkConditions(top Fields, sections ...string) *Problem {
	named := FieldsOf(top["patterns"])
	for _, section := range sections {
		entries := top
		for name := range strings.SplitSeq(section, ".") {
			entries = FieldsOf(entries[name])
		}
		for _, name := range entries.Names() {
			if problem := checkPatterns(fmt.Sprintf("%s[%q].when", section, name), FieldsOf(entries[name])["when"], named); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// checkPatterns refuses what Authorino would skip or fail to evaluate, since either can let a request through.
func checkPatterns(field string, list json.RawMessage, named Fields) *Problem {
	for i, item := range ItemsOf(list) {
		pattern, field := FieldsOf(item), fmt.Sprintf("%s[%d]", field, i)
		if ref := pattern.text("patternRef"); pattern["patternRef"] != nil && len(ItemsOf(named[ref])) == 0 {
			return Invalid("spec.authScheme.%s.patternRef: names none of spec.authScheme.patterns, so Authorino would skip it, which can let requests through; "+
				"use one of those (%s), or add the pattern", field, cmp.Or(lists.Brief(named.Names()), "there are none"))
		}
		if _, err := regexp.Compile(pattern.text("value")); err != nil && pattern.text("operator") == "matches" {
			return Invalid("spec.authScheme.%s.value: is not a regular expression in Go's syntax, and a condition that cannot be evaluated "+
				"can let requests through; correct it", field)
		}
		if pattern["selector"] != nil && pattern["operator"] == nil && pattern["predicate"] == nil && pattern["patternRef"] == nil {
			return Invalid("spec.authScheme.%s.operator: is missing, so Authorino would skip the pattern, which can let requests through; add it", field)
		}
		if problem := cmp.Or(checkPatterns(field+".all", pattern["all"], named), checkPatterns(field+".any", pattern["any"], named)); problem != nil {
			return problem
		}
	}
	return nil
}

// Authentication returns, sorted, the ways in which a scheme authenticates, such as apiKey or anonymous.
func Authentication(scheme json.RawMessage) []string {
	var ways []string
	for _, method := range FieldsOf(FieldsOf(scheme)["authentication"]) {
		ways = append(ways, lists.Where(FieldsOf(method).Names(), func(name string) bool {
			return slices.Contains([]string{"anonymous", "apiKey", "jwt", "kubernetesTokenReview", "oauth2Introspection", "plain", "x509"}, name)
		})...)
	}
	return lists.Set(ways)
}
