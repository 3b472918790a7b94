package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
)

const maxSchemeDepth = 48

// The names of what hostwarden adds to a scheme: an authorization rule, and an item of dynamic metadata.
const (
	GuardName = "hostwarden-guard"
	StampName = "hostwarden"
)

// Fields is a JSON object whose values are not read yet. It is nil for any other value.
type Fields map[string]json.RawMessage

// FieldsOf reads one level of an object.
func FieldsOf(raw json.RawMessage) (f Fields) {
	if len(raw) == 0 || json.Unmarshal(raw, &f) != nil {
		return nil
	}
	return f
}

// ItemsOf reads one level of a list.
func ItemsOf(raw json.RawMessage) (items []json.RawMessage) {
	if len(raw) > 0 {
		_ = json.Unmarshal(raw, &items) // the AuthConfig CRD refuses what is no list
	}
	return items
}

// Encode returns the object, with its keys sorted.
func (f Fields) Encode() json.RawMessage {
	raw, _ := json.Marshal(f) // each value is JSON
	return raw
}

// Names returns the keys, sorted.
func (f Fields) Names() []string { return slices.Sorted(maps.Keys(f)) }

func (f Fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text) // likewise
	return text
}

// checkScheme never quotes a value, since a scheme may hold secrets.
func checkScheme(scheme json.RawMessage) *Problem {
	if depthOf(scheme) > maxSchemeDepth {
		return Problemf(index.ReasonTooLarge, "spec.authScheme: is nested more than %d deep; "+
			"flatten it with named patterns", maxSchemeDepth)
	}
	if problem := checkAuthentication(scheme); problem != nil {
		return problem
	}
	top := FieldsOf(scheme)
	if FieldsOf(top["authorization"])[GuardName] != nil {
		return Invalid("spec.authScheme.authorization[%q]: hostwarden adds a rule of this name; choose another", GuardName)
	}
	success := FieldsOf(FieldsOf(top["response"])["success"])
	if problem := checkResponses(success); problem != nil {
		return problem
	}
	if success["filters"] != nil {
		return Invalid("spec.authScheme.response.success.filters: is Kuadrant's spelling; " +
			"write spec.authScheme.response.success.dynamicMetadata")
	}
	for _, name := range FieldsOf(top["patterns"]).Names() {
		if FieldsOf(FieldsOf(top["patterns"])[name])["allOf"] != nil {
			return Invalid("spec.authScheme.patterns[%q].allOf: is Kuadrant's spelling; make the named pattern the list itself", name)
		}
	}
	return cmp.Or(checkDecisions(top), checkConditions(sideConditions(top), FieldsOf(top["patterns"]), false))
}

// checkResponses keeps a scheme from forging the stamp, and from cancelling its own: a response that fails stops those
// of its priority.
func checkResponses(success Fields) *Problem {
	for _, section := range []string{"headers", "dynamicMetadata"} {
		items := FieldsOf(success[section])
		for _, name := range items.Names() {
			item, priority := FieldsOf(items[name]), 0.0
			_ = json.Unmarshal(item["priority"], &priority) // the AuthConfig CRD refuses what is no number
			field := fmt.Sprintf("spec.authScheme.response.success.%s[%q]", section, name)
			switch {
			case section == "dynamicMetadata" && (name == StampName || item.text("key") == StampName):
				return Invalid("%s: hostwarden adds an item named %q; choose another name or key", field, StampName)
			case priority < 0:
				return Invalid("%s.priority: hostwarden's own item must come first; use 0 or more", field)
			}
		}
	}
	return nil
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

func checkAuthentication(scheme json.RawMessage) *Problem {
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
