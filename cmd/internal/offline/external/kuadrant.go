package external

import (
	"cmp"
	"encoding/json"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
)

type kuadrantRules struct {
	When, RouteSelectors []json.RawMessage
	Rules                struct {
		Authentication map[string]struct{ Anonymous, Plain *struct{} }
	}
}

type kuadrantPolicy struct {
	kuadrantRules
	Defaults, Overrides *kuadrantRules
}

// kuadrant finds Kuadrant's AuthPolicy. The overrides of a Gateway's beat a route's policy.
func (all *Policies) kuadrant(p Place) []Guard {
	policy := all.nearest(offline.KuadrantPolicyKind, p)
	if policy == nil || !p.mayBe("istio", "envoy", "openshift") {
		return nil
	}
	for _, above := range all.on(offline.KuadrantPolicyKind, p.Gateway, p.Listeners...) {
		var spec kuadrantPolicy
		above.ReadSpec(&spec)
		if spec.Overrides != nil {
			policy = above
		}
	}
	var spec kuadrantPolicy
	policy.ReadSpec(&spec)
	rules := cmp.Or(spec.Overrides, spec.Defaults, &spec.kuadrantRules)
	logins := 0
	for _, method := range rules.Rules.Authentication {
		if method.Anonymous == nil && method.Plain == nil {
			logins++
		}
	}
	if logins == 0 {
		return nil
	}
	partly := logins < len(rules.Rules.Authentication) || len(spec.When)+len(rules.When)+len(rules.RouteSelectors) > 0
	return []Guard{{policy.Object, "Kuadrant", partly}}
}
