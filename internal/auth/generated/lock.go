package generated

import (
	"regexp"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Lock denies the requests that it covers, unless they have passed the right scheme. It runs just before Envoy's
// router, and so on the route that really serves. The zero value denies nothing.
type Lock struct {
	Covers []Rule
	// Stamp is the lookup key of the AuthConfig that must have passed a request. With none, no request passes.
	Stamp string
	// AnyCheck has it ask only that the request was sent to Authorino, for a scheme that can pass one with no stamp.
	AnyCheck bool
	// Only, unless it is nil, is all that may pass of what it covers.
	Only []Rule
	// SendsTo, unless it is empty, is the provider to which the route itself sends all that the lock covers.
	SendsTo string
}

// Everything is the rules that select every request. They must not be changed.
func Everything() []Rule { return everything[:] }

var everything [1]Rule

// Size returns about its bytes in a filter.
func (l Lock) Size() int {
	const perEntry = len(`{"url_path":{"path":{"prefix":}}}`)
	size := func(rules []Rule) (size int) {
		for _, rule := range rules {
			for _, list := range rule.lists() {
				size += sizeOf(list) + 2*perEntry*len(list)
			}
		}
		return size
	}
	copies := 1
	if l.Only != nil {
		copies++
	}
	if l.SendsTo != "" {
		copies++
	}
	return copies*size(l.Covers) + size(l.Only)
}

// The rest of this file is Envoy's RBAC configuration. Each matcher is the one that Istio makes for a check, so that a
// lock covers no ordinary request that the check misses.

type rbac struct {
	Action   string                `json:"action"`
	Policies map[string]rbacPolicy `json:"policies"`
}

type rbacPolicy struct {
	Permissions []permission `json:"permissions"`
	Principals  []principal  `json:"principals"`
}

type permission struct {
	Any      bool           `json:"any,omitempty"`
	And      *permissions   `json:"and_rules,omitempty"`
	Or       *permissions   `json:"or_rules,omitempty"`
	Not      *permission    `json:"not_rule,omitempty"`
	Header   *headerMatcher `json:"header,omitempty"`
	Path     *pathMatcher   `json:"url_path,omitempty"`
	Template *pathTemplate  `json:"uri_template,omitempty"`
	Port     int32          `json:"destination_port,omitempty"`
}

type permissions struct {
	Rules []permission `json:"rules"`
}

type headerMatcher struct {
	Name  string        `json:"name"`
	Match stringMatcher `json:"string_match"`
}

type pathMatcher struct {
	Path stringMatcher `json:"path"`
}

type pathTemplate struct {
	Name   string `json:"name"`
	Config struct {
		Type     string `json:"@type"`
		Template string `json:"path_template"`
	} `json:"typed_config"`
}

type stringMatcher struct {
	Exact      string     `json:"exact,omitempty"`
	Prefix     string     `json:"prefix,omitempty"`
	Suffix     string     `json:"suffix,omitempty"`
	Expression expression `json:"safe_regex,omitzero"`
}

type expression struct {
	Text string `json:"regex"`
}

type principal struct {
	Any      bool       `json:"any,omitempty"`
	Not      *principal `json:"not_id,omitempty"`
	Metadata metadata   `json:"sourced_metadata,omitzero"`
}

type metadata struct {
	Matcher struct {
		Filter string `json:"filter"`
		Path   [1]struct {
			Key string `json:"key"`
		} `json:"path"`
		Value struct {
			Match stringMatcher `json:"string_match"`
		} `json:"value"`
	} `json:"metadata_matcher"`
}

func hasMetadata(filter, key string, value stringMatcher) (p principal) {
	m := &p.Metadata.Matcher
	m.Filter, m.Path[0].Key, m.Value.Match = filter, key, value
	return p
}

// Istio turns its ext_authz filter on for a request if a shadow rule with these beginnings has matched.
const checkedPrefix, checkedName = "istio_ext_authz_", "istio-ext-authz"

func wasChecked() principal {
	return hasMetadata(rbacFilter, checkedPrefix+"shadow_effective_policy_id", stringMatcher{Prefix: checkedName})
}

func deny(policies map[string]rbacPolicy) *rbac { return &rbac{"DENY", policies} }

// rules returns nil for a lock that denies nothing.
func (l Lock) rules() *rbac {
	if len(l.Covers) == 0 {
		return nil
	}
	unproven, covered := principal{Any: true}, lists.Map(l.Covers, Rule.permission)
	if l.AnyCheck {
		unproven = principal{Not: new(wasChecked())}
	} else if l.Stamp != "" {
		unproven = principal{Not: new(hasMetadata(extAuthzFilter, spec.StampName, stringMatcher{Exact: l.Stamp}))}
	}
	policies := map[string]rbacPolicy{"unstamped": {covered, []principal{unproven}}}
	if l.Only != nil {
		excess := allOf([]permission{anyOf(covered), {Not: new(anyOf(lists.Map(l.Only, Rule.permission)))}})
		policies["excess"] = rbacPolicy{[]permission{excess}, []principal{{Any: true}}}
	}
	return deny(policies)
}

// sendRules returns shadow rules, which deny nothing, or nil.
func (l Lock) sendRules() *rbac {
	if l.SendsTo == "" {
		return nil
	}
	return deny(map[string]rbacPolicy{checkedName + "-" + l.SendsTo + "-route": {lists.Map(l.Covers, Rule.permission), []principal{{Any: true}}}})
}

func (r Rule) permission() permission {
	var all []permission
	add := func(some, none []permission) {
		if len(some) > 0 {
			all = append(all, anyOf(some))
		}
		if len(none) > 0 {
			all = append(all, permission{Not: new(anyOf(none))})
		}
	}
	add(lists.Map(r.Hosts, hostIs), nil)
	add(lists.Map(r.Methods, methodIs), lists.Map(r.NotMethods, methodIs))
	add(lists.Map(r.Paths, pathIs), lists.Map(r.NotPaths, pathIs))
	add(nil, lists.Map(r.NotPorts, func(port int32) permission { return permission{Port: port} }))
	return allOf(all)
}

func allOf(all []permission) permission {
	switch len(all) {
	case 0:
		return permission{Any: true}
	case 1:
		return all[0]
	}
	return permission{And: &permissions{all}}
}

func anyOf(some []permission) permission {
	switch len(some) {
	case 0:
		return permission{Not: &permission{Any: true}}
	case 1:
		return some[0]
	}
	return permission{Or: &permissions{some}}
}

// hostIs matches every Host header that Envoy routes as the host: it ignores case, and all from the last colon on.
func hostIs(host string) permission {
	form := regexp.QuoteMeta(strings.TrimPrefix(host, "*"))
	if index.IsWildcard(host) {
		form = ".*" + form
	}
	return permission{Header: &headerMatcher{":authority", stringMatcher{Expression: expression{"(?i)" + form + "(:.*)?"}}}}
}

func methodIs(method string) permission {
	if method == "*" {
		return permission{Any: true}
	}
	return permission{Header: &headerMatcher{":method", stringMatcher{Exact: method}}}
}

func pathIs(pattern string) permission {
	match := stringMatcher{Exact: pattern}
	switch {
	case pattern == "*":
		return permission{Any: true}
	case spec.IsTemplate(pattern):
		t := &pathTemplate{Name: "uri-template"}
		t.Config.Type = "type.googleapis.com/envoy.extensions.path.match.uri_template.v3.UriTemplateMatchConfig"
		t.Config.Template = strings.NewReplacer("{**}", "**", "{*}", "*").Replace(pattern)
		return permission{Template: t}
	case strings.HasPrefix(pattern, "*"):
		match = stringMatcher{Suffix: pattern[1:]}
	case strings.HasSuffix(pattern, "*"):
		match = stringMatcher{Prefix: strings.TrimSuffix(pattern, "*")}
	}
	return permission{Path: &pathMatcher{match}}
}

// readablePath matches the paths that Authorino reads as they are meant. It takes the first segment after a leading
// "//" for a host, and exits on a broken escape.
const readablePath = `/?(?:(?:[^/%]|%[0-9A-Fa-f]{2})(?:[^%]|%[0-9A-Fa-f]{2})*)?`

var readablePathExp = regexp.MustCompile("^" + readablePath + "$")

// IsReadablePath reports whether a checked request with a path gets as far as Authorino.
func IsReadablePath(path string) bool { return readablePathExp.MatchString(path) }

func unreadablePathRules() *rbac {
	readable := permission{Path: &pathMatcher{stringMatcher{Expression: expression{readablePath}}}}
	return deny(map[string]rbacPolicy{"unreadable-path": {[]permission{{Not: &readable}}, []principal{wasChecked()}}})
}
