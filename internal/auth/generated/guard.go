package generated

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// keySelector finds the route's key in Authorino's input.
const keySelector = "context.context_extensions.host"

// Guard is the authorization rule with which an AuthConfig denies the requests that Authorino's lookup
// brings to it, and that are not its own.
type Guard struct {
	// Hosts are its own for a request that has no route key.
	Hosts []string
	// Key is empty without the gateway filter. Paths, if set, is what a request with the key must match.
	Key, Paths string
}

// pattern is one of Authorino's conditions.
type pattern struct {
	All       []pattern `json:"all,omitempty"`
	Any       []pattern `json:"any,omitempty"`
	Predicate string    `json:"predicate,omitempty"`
	Selector  string    `json:"selector,omitempty"`
	Operator  string    `json:"operator,omitempty"`
	Value     *string   `json:"value,omitempty"`
}

func keyIs(key string) pattern { return pattern{Selector: keySelector, Operator: "eq", Value: &key} }

func matches(field, expression string) pattern {
	return pattern{Predicate: field + ".matches(" + strconv.Quote(expression) + ")"}
}

func (p pattern) not() pattern {
	negated := pattern{Selector: p.Selector, Value: p.Value}
	switch {
	case p.Predicate != "":
		negated.Predicate = "!" + p.Predicate
	case p.Operator != "":
		negated.Operator = "neq"
	}
	for _, part := range p.All {
		negated.Any = append(negated.Any, part.not())
	}
	for _, part := range p.Any {
		negated.All = append(negated.All, part.not())
	}
	return negated
}

func (g Guard) pattern() pattern {
	own := pattern{}
	if len(g.Hosts) > 0 {
		// A key that no AuthConfig lists ends up at the one for "*".
		own.Any = append(own.Any, pattern{All: []pattern{keyIs(""), matches("request.host", hostsExpression(g.Hosts))}})
	}
	if g.Key != "" {
		keyed := pattern{All: []pattern{keyIs(g.Key)}}
		if g.Paths != "" {
			keyed.All = append(keyed.All, matches("request.path", g.Paths))
		}
		own.Any = append(own.Any, keyed)
	}
	if own.Any == nil {
		return pattern{Predicate: "false"}
	}
	return own
}

// Admits reports whether a request gets past the guard of a stored AuthConfig, if that has one.
func (c *AuthConfig) Admits(key, header, path string) bool {
	var own pattern
	raw := guardIn(spec.FieldsOf(c.Scheme))
	return raw == nil || json.Unmarshal(raw, &own) != nil || own.holds(key, map[string]string{"request.host": header, "request.path": path})
}

// holds evaluates a pattern that Guard has made. A field that the request lacks matches.
func (p pattern) holds(key string, request map[string]string) bool {
	holds := func(part pattern) bool { return part.holds(key, request) }
	field, quoted, isMatch := strings.Cut(strings.TrimSuffix(p.Predicate, ")"), ".matches(")
	switch {
	case p.Any != nil:
		return slices.ContainsFunc(p.Any, holds)
	case p.Value != nil:
		return key == *p.Value
	case !isMatch:
		return p.Predicate != "false" && lists.All(p.All, holds)
	}
	expression, _ := strconv.Unquote(quoted) // what has been edited matches
	fits, err := regexp.MatchString(expression, request[field])
	return fits || err != nil || request[field] == ""
}

func guardIn(top spec.Fields) json.RawMessage {
	rule := spec.FieldsOf(spec.FieldsOf(top["authorization"])[spec.GuardName])
	if patterns := spec.ItemsOf(spec.FieldsOf(rule["patternMatching"])["patterns"]); len(patterns) == 1 {
		return patterns[0]
	}
	return nil
}

// hostsExpression matches the one spelling of the hosts for which Authorino's lookup agrees with routing.
func hostsExpression(hosts []string) string {
	const labels = `(?:[a-z0-9_-]+\.)`
	if slices.Contains(hosts, index.AnyHost) {
		// With a port, every other policy's hosts arrive here too.
		return `^(?:` + labels + `*[a-z0-9_-]+\.?|\[[0-9a-f:.]+\])$`
	}
	forms := make([]string, len(hosts))
	for i, host := range hosts {
		forms[i] = regexp.QuoteMeta(strings.TrimPrefix(host, "*."))
		if index.IsWildcard(host) {
			forms[i] = labels + "+" + forms[i]
		}
	}
	return `^(?:` + strings.Join(forms, "|") + `)(?::[0-9]+)?$`
}

// PathsExpression matches at least the paths of a route, with any query. It is empty for all paths.
func PathsExpression(route *index.Route) string {
	var forms []string
	for _, m := range route.Matches {
		switch {
		case m.PathType == index.PathExact:
			forms = append(forms, regexp.QuoteMeta(m.Path))
		case m.PathType == index.PathPrefix && routing.PathOf(m) != "":
			forms = append(forms, regexp.QuoteMeta(routing.PathOf(m))+`(?:/.*)?`)
		default:
			return ""
		}
	}
	return `^(?:` + strings.Join(lists.Set(forms), "|") + `)(?:[?#].*)?$`
}

// AddTo returns a scheme with the guard in it.
func (g Guard) AddTo(scheme json.RawMessage) json.RawMessage {
	top, own := spec.FieldsOf(scheme), g.pattern()
	ownJSON, rules := encode(own), spec.FieldsOf(top["authorization"])
	if rules == nil {
		rules = spec.Fields{}
	}
	rules[spec.GuardName] = encode(map[string]map[string][]pattern{"patternMatching": {"patterns": {own}}})
	top["authorization"] = encode(rules)
	// A top-level condition that is false would skip the guard, and let the request through.
	if len(spec.ItemsOf(top["when"])) > 0 {
		top["when"] = encode([]map[string][]json.RawMessage{{"any": {encode(own.not()), encode(spec.Fields{"all": top["when"]})}}})
	}
	// The requests that the guard denies carry other teams' credentials.
	editConditions(top, func(when []json.RawMessage) []json.RawMessage { return append(when, ownJSON) })
	return index.CanonicalJSON(top.Encode())
}

// editConditions changes the "when" of the steps that come before and after authorization, and can pass
// a request's credentials on.
func editConditions(top spec.Fields, edit func([]json.RawMessage) []json.RawMessage) {
	for _, section := range []string{"authentication", "callbacks"} {
		entries := spec.FieldsOf(top[section])
		for name, raw := range entries {
			entry := spec.FieldsOf(raw)
			if entry == nil {
				continue
			}
			when := edit(spec.ItemsOf(entry["when"]))
			entry["when"] = encode(when)
			if len(when) == 0 {
				delete(entry, "when")
			}
			entries[name] = encode(entry)
		}
		if entries != nil {
			top[section] = encode(entries)
		}
	}
}

// WithoutGuard undoes AddTo.
func WithoutGuard(scheme json.RawMessage) json.RawMessage {
	top := spec.FieldsOf(scheme)
	rules := spec.FieldsOf(top["authorization"])
	own := guardIn(top)
	if own == nil {
		return scheme
	}
	delete(rules, spec.GuardName)
	top["authorization"] = encode(rules)
	if len(rules) == 0 {
		delete(top, "authorization")
	}
	if when := spec.ItemsOf(top["when"]); len(when) == 1 {
		if either := spec.ItemsOf(spec.FieldsOf(when[0])["any"]); len(either) == 2 && spec.FieldsOf(either[1])["all"] != nil {
			top["when"] = spec.FieldsOf(either[1])["all"]
		}
	}
	editConditions(top, func(when []json.RawMessage) []json.RawMessage {
		return slices.DeleteFunc(when, func(item json.RawMessage) bool { return bytes.Equal(item, own) })
	})
	return index.CanonicalJSON(top.Encode())
}
