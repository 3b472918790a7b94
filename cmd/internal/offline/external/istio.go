package external

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

type istioPolicy struct {
	Action string
	Rules  []istioRule
}

type istioRule struct {
	From []istioSource
	To   []struct{ Operation map[string][]string }
	When []istioCondition
}

type istioSource struct{ Source map[string][]string }

type istioCondition struct {
	Key    string
	Values []string
}

// istio finds the AuthorizationPolicies on a gateway's pods that send a host's requests to a provider, or ask for a principal.
func (all *Policies) istio(p Place) (guards []Guard) {
	if p.Gateway.Name == "" || !p.mayBe("istio", "openshift") {
		return nil
	}
	var allowing []Guard
	allowsAnyone := false
	for _, policy := range all.onPods(p.Gateway) {
		if policy.istio == nil {
			policy.istio = &istioPolicy{}
			policy.ReadSpec(policy.istio)
		}
		for _, rule := range policy.istio.Rules {
			some, whole := rule.takes(p.Host)
			guard := Guard{policy.Object, "AuthorizationPolicy", !whole}
			switch action := cmp.Or(policy.istio.Action, "ALLOW"); {
			case !some:
			case action == "CUSTOM":
				guard.Partly = !whole || len(rule.From)+len(rule.When) > 0
				guards = append(guards, guard)
			case action == "DENY" && rule.deniesStrangers():
				guards = append(guards, guard)
			case action == "ALLOW" && rule.asksForPrincipal():
				allowing = append(allowing, guard)
			case action == "ALLOW":
				allowsAnyone = true
			}
		}
	}
	// What no ALLOW rule takes is denied, so only one that asks for no principal leaves a way in.
	for _, guard := range allowing {
		guard.Partly = allowsAnyone
		guards = append(guards, guard)
	}
	return guards
}

// onPods returns the policies that name a gateway, or select its pods by the labels that those are known to have.
func (all *Policies) onPods(gateway offline.Identity) []*policy {
	pods := map[string]string{index.GatewayGroup + "/gateway-name": gateway.Name, "istio.io/gateway-name": gateway.Name}
	namespaces := []string{gateway.Namespace}
	if gateway.Kind != offline.GatewayKind { // Istio's own kind selects pods, which are mostly in its root namespace
		var spec struct{ Selector map[string]string }
		if o := all.world.Objects[gateway]; o != nil {
			o.ReadSpec(&spec)
		}
		pods, namespaces = spec.Selector, lists.Set(append(namespaces, "istio-system"))
	}
	found := slices.Clone(all.aimed[gateway])
	for _, namespace := range namespaces {
		found = append(found, lists.Where(all.aimed[offline.Identity{Namespace: namespace}], func(p *policy) bool {
			return len(pods) > 0 && matches(cmp.Or(p.Selector, &metav1.LabelSelector{}), pods)
		})...)
	}
	return lists.Where(found, func(p *policy) bool {
		return p.Kind == offline.IstioPolicyKind && p.Metadata.Annotations["istio.io/dry-run"] != "true"
	})
}

// takes reports whether a rule is for some of a host's requests, and whether for all.
func (r istioRule) takes(host string) (some, whole bool) {
	covers := func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(strings.ToLower(pattern), "*")
		return index.HostCovers(strings.ToLower(pattern), host) || isPrefix && strings.HasPrefix(host, prefix)
	}
	overlaps := func(pattern string) bool { return covers(pattern) || index.HostCovers(host, pattern) }
	for _, to := range r.To {
		op := to.Operation
		if op["hosts"] != nil && !slices.ContainsFunc(op["hosts"], overlaps) || slices.ContainsFunc(op["notHosts"], covers) {
			continue
		}
		some = true
		narrower := slices.Concat(op["notPaths"], op["methods"], op["notMethods"], op["ports"], op["notPorts"]) != nil
		allPaths := op["paths"] == nil || slices.Contains(op["paths"], "*") || slices.Contains(op["paths"], "/*")
		allNames := (op["hosts"] == nil || slices.ContainsFunc(op["hosts"], covers)) && !slices.ContainsFunc(op["notHosts"], overlaps)
		whole = whole || !narrower && allPaths && allNames
	}
	return some || len(r.To) == 0, whole || len(r.To) == 0
}

func (r istioRule) asksForPrincipal() bool {
	hasPrincipal := func(from istioSource) bool {
		return len(from.Source["requestPrincipals"])+len(from.Source["principals"]) > 0
	}
	hasClaim := func(c istioCondition) bool { return strings.HasPrefix(c.Key, "request.auth.") && len(c.Values) > 0 }
	return len(r.From) > 0 && lists.All(r.From, hasPrincipal) || slices.ContainsFunc(r.When, hasClaim)
}

func (r istioRule) deniesStrangers() bool {
	return len(r.When) == 0 && slices.ContainsFunc(r.From, func(from istioSource) bool {
		return len(from.Source) == 1 && len(from.Source["notRequestPrincipals"])+len(from.Source["notPrincipals"]) > 0
	})
}
