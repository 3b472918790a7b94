package generated

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// This file reads what the releases before 0.4.0 stored, as far as the upgrade needs it.

const (
	// denySuffix came after the Gateway in the name and the annotation of a DENY policy.
	denySuffix = "..deny"
	// upgradeAnnotation marks a config whose guard has the earlier one as its second alternative.
	upgradeAnnotation = annotationPrefix + "upgrading"
)

// Former is the content of an object that an earlier release wrote.
type Former struct {
	// Denies marks a DENY policy, and rules are those of either kind of AuthorizationPolicy.
	Denies bool
	rules  []operation
	// Exempt has the rules for which a filter turns the check off.
	Exempt []ExemptRule

	// guard is what a config passes.
	guard pattern
}

// ExemptRule names an Envoy route.
type ExemptRule struct{ Host, Name string }

func readFormer(stored *manifest) *Former {
	annotations, raw := stored.Metadata.Annotations, stored.Spec
	upgrading := annotations[upgradeAnnotation] != ""
	if annotations[digestAnnotation] != "" && !upgrading {
		return nil
	}
	switch Kind(stored.Kind) {
	case Config:
		return &Former{guard: readGuard(raw, upgrading)}
	case Check:
		return readFormerCheck(raw)
	default:
		return &Former{Exempt: readExemptions(raw)}
	}
}

func readGuard(raw json.RawMessage, upgrading bool) pattern {
	for _, field := range []string{"authorization", spec.GuardName, "patternMatching", "patterns"} {
		raw = spec.FieldsOf(raw)[field]
	}
	var guards []pattern
	_ = json.Unmarshal(raw, &guards) // a config with no guard passed whatever came by its hosts
	switch {
	case len(guards) != 1:
		return keyIs("")
	case upgrading && len(guards[0].Any) == 2:
		return guards[0].Any[1]
	}
	return guards[0]
}

func readFormerCheck(raw json.RawMessage) *Former {
	var s checkSpec
	_ = json.Unmarshal(raw, &s) // Istio's CRD has checked the types
	withoutPorts := func(hosts index.Hosts) index.Hosts {
		return lists.Set(lists.Without(hosts, func(host string) bool { return strings.Contains(host, ":") }))
	}
	return &Former{Denies: s.Action != custom, rules: lists.Map(s.Rules, func(rule istioRule) operation {
		op := rule.To[0].Operation
		op.Hosts, op.NotHosts = withoutPorts(op.Hosts), withoutPorts(op.NotHosts)
		return op
	})}
}

// Selected returns the requests that an AuthorizationPolicy has for a host on some ports.
func (f *Former) Selected(host string, ports []int32) (requests []spec.Requests) {
	for _, op := range f.rules {
		onPort := op.Ports == nil || slices.ContainsFunc(portTexts(ports), func(port string) bool { return slices.Contains(op.Ports, port) })
		if onPort && (op.Hosts == nil || op.Hosts.Overlaps(host)) && !op.NotHosts.Covers(host) {
			requests = append(requests, op.Requests)
		}
	}
	return requests
}

func readExemptions(raw json.RawMessage) (exempt []ExemptRule) {
	var s filterSpec
	_ = json.Unmarshal(raw, &s) // what cannot be read exempts nothing
	for _, p := range s.Patches {
		config, patched := p.Patch.Value.PerFilter[extAuthzFilter]
		if host := p.Match.Table.VirtualHost; patched && host.Route != nil && config.Settings.Extensions.Host == "" {
			exempt = append(exempt, ExemptRule{host.Domain, host.Route.Name})
		}
	}
	return exempt
}

// Upgrading returns the AuthConfig for the time in which an earlier release's checks are still in force. It has the
// lookup key and the stamp, and keeps the hosts and the guard of the stored one, whose Former is set.
func (c PolicyConfig) Upgrading(stored *Object) *Wanted {
	c.Hosts, c.Alone = lists.Without(stored.Hosts, func(host string) bool { return strings.Contains(host, "/") }), nil
	w := c.wanted(stored, -1, func() pattern { return pattern{Any: []pattern{keyIs(c.Key), stored.Former.guard}} })
	w.upgrading = true
	return w
}

// Supersedes reports whether a config has replaced another of the same policy.
func (o *Object) Supersedes(other *Object) bool { return o.epoch > other.epoch }
