package authpolicies

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// covering returns the valid policies that cover a request. It leaves out the one documented gap: without
// the gateway filter, a name that only a wildcard stands for, with anything but the listener's port.
func (tr *trial) covering(p probe) []id { return tr.coveringWith(p, true) }

func (tr *trial) coveringWith(p probe, filter bool) []id {
	_, port, hasPort := strings.Cut(p.header, ":")
	gap := hasPort && port != fmt.Sprint(p.port) && (!filter || tr.filterOf(p.gateway) == nil)
	if !filter && tr.filterOf(p.gateway) != nil && p.header[0] == '.' {
		return nil // it is for the filter to refuse this spelling
	}
	return slices.DeleteFunc(sortedIDs(tr.policies), func(name id) bool {
		return !tr.valid[name] || !tr.covers(name, p.call, p.served) || gap && (p.vhost != p.name() || tr.policies[name].kind == "Gateway")
	})
}

// misjudged is the third invariant, and the second. It is empty if they hold for a request.
func (tr *trial) misjudged(p probe, withFilter bool) string {
	f := tr.authorize(p.call, p.served, withFilter)
	for _, name := range tr.coveringWith(p, withFilter) {
		if !f.sent && !f.denied {
			return fmt.Sprintf("%s covers %+v, which is open", name, p)
		}
		if f.judge != nil && !tr.mayJudge(f.judge, name, p, !withFilter || len(tr.running) > 0) {
			return fmt.Sprintf("%s covers %+v, which is %s", name, p, f)
		}
	}
	return ""
}

func (tr *trial) mayJudge(config *writtenConfig, covering id, p probe, keyMayLack bool) bool {
	name := config.Metadata.owner()
	judge, exists := tr.policies[name]
	if !exists || !tr.valid[name] || !tr.follows(name) {
		// Its last good target counts in place of its spec's, and the model does not know that.
		return exists
	}
	other := tr.policies[covering]
	switch {
	case len(tr.running) > 0 && !tr.written(types.NamespacedName{Namespace: name.namespace, Name: name.name}):
		return true // until an edit is written, the spec before it counts
	case config.scheme() != judge.scheme && (len(tr.running) == 0 || !judge.broken):
		return false // and its scheme does until Authorino says that the new one is broken
	case name == covering:
		return true
	case !tr.targets(name, p.call, p.served):
		return false
	case judge.kind != "Gateway":
		return other.kind != "Gateway" || tr.mayOverride(covering, name.namespace)
	}
	// A Gateway's policy judges for a route's that may not override it, that is less specific, or whose key is missing.
	overridden := slices.ContainsFunc(sortedIDs(tr.policies), func(floor id) bool {
		return tr.policies[floor].kind == "Gateway" && tr.targets(floor, p.call, p.served) && !tr.mayOverride(floor, covering.namespace)
	})
	status := tr.policy(covering)
	return other.kind == "Gateway" || overridden || status.Condition(index.Accepted).Reason == index.ReasonOverridden ||
		keyMayLack && (tr.options.GatewayFilter || tr.filterOf(p.gateway) != nil || status.Status.KeyedHosts != nil) || tr.specificity(name, p) > tr.specificity(covering, p)
}

// specificity is that of the narrowest host of a policy's that allows a request.
func (tr *trial) specificity(name id, p probe) (most int) {
	for _, host := range tr.hosts[name] {
		if hostnameAllows(host, p.name()) {
			most = max(most, specificity(host))
		}
	}
	return most
}

func (tr *trial) policy(name id) *index.AuthPolicy {
	obj := tr.api["AuthPolicy"].objects[name]
	if tr.read[obj] == nil {
		tr.read[obj] = decoded[index.AuthPolicy](obj)
	}
	return tr.read[obj]
}

// follows reports whether a policy's objects are for the target in its spec.
func (tr *trial) follows(name id) bool {
	good := tr.policy(name).Status.LastGood
	return good == nil || good.TargetRef.Name == tr.policies[name].target
}

func (tr *trial) checkSchemes() {
	for name, config := range tr.configs {
		obj := tr.api["AuthConfig"].objects[name]
		owner := config.Metadata.owner()
		key := id{string(obj.Metadata.UID), owner.String()}
		if scheme := config.scheme(); scheme != 0 && scheme < tr.schemes[key] {
			failf("%s has gone back from scheme %d to %d", owner, tr.schemes[key], scheme)
		} else if scheme != 0 {
			tr.schemes[key] = scheme
		}
	}
}

func (tr *trial) checkNothingOpen() {
	for _, p := range tr.probes {
		if problem := tr.misjudged(p, true); strings.HasSuffix(problem, "open") {
			failf("%s", problem)
		}
	}
}

func (tr *trial) checkAtRest() {
	for _, p := range tr.probes {
		for _, withFilter := range []bool{true, false} {
			if problem := tr.misjudged(p, withFilter); problem != "" {
				failf("with the filter in effect: %t; %s", withFilter, problem)
			}
		}
		tr.checkServed(p)
	}
	for gateway, g := range tr.gateways {
		if slices.ContainsFunc(g.listeners, func(l modelListener) bool { return l.port == tcpPort }) {
			for name, policy := range tr.authorizations {
				if tr.met["connection"]++; policy.matches(call{gateway: gateway, port: tcpPort}) {
					failf("%s cuts off the TCP listener of %s", name, gateway)
				}
			}
		}
	}
	if !tr.options.GatewayFilter && len(tr.filters) > 0 {
		failf("%d EnvoyFilters are left", len(tr.filters))
	}
	listed := map[string]id{}
	for name, config := range tr.configs {
		if _, exists := tr.policies[config.Metadata.owner()]; !exists || len(config.Spec.Authentication) == 0 {
			failf("%s has outlived its policy, or lets everyone in", name)
		}
		_, broken := config.Spec.Metadata["broken"]
		for _, host := range config.Spec.Hosts {
			if other, twice := listed[host]; twice {
				failf("%s and %s both list %s", name, other, host)
			}
			if listed[host] = name; !broken && tr.index[host].orNone().id() != name {
				failf("Authorino never links %s to %s", host, name)
			}
		}
	}
	for name, policy := range tr.authorizations {
		if _, exists := tr.policies[policy.Metadata.owner()]; !exists {
			failf("%s has outlived its policy", name)
		}
	}
	for name := range tr.policies {
		tr.met[tr.policy(name).Condition(index.Accepted).Reason]++
	}
	version := tr.version
	tr.lagging = false
	if tr.restart(); !tr.work(5000) || tr.version != version {
		failf("no event led to a write that a new leader makes: %s", tr.writesSince(version))
	}
}

func (c *writtenConfig) orNone() *writtenConfig {
	if c == nil {
		return &writtenConfig{}
	}
	return c
}

// checkServed is the first invariant, and more: nothing is denied without need.
func (tr *trial) checkServed(p probe) {
	f := tr.authorize(p.call, p.served, true)
	switch {
	case f.judge != nil:
		if tr.met["judged"]++; tr.authorize(p.call, p.served, false).judge != f.judge {
			tr.met["by key"]++
		}
	case f.denied:
		tr.met["denied"]++
	case !f.sent:
		tr.met["open"]++
	}
	if p.header != p.name() || p.header[0] == '.' || !p.plain {
		return
	}
	var own []id
	for _, name := range sortedIDs(tr.policies) {
		if tr.targets(name, p.call, p.served) || !tr.follows(name) {
			own = append(own, name)
		}
	}
	allEnforced := !slices.ContainsFunc(own, func(name id) bool { return tr.policy(name).Condition(index.Enforced).Reason != index.Enforced })
	named := strings.Count(p.rule, ".") != 2 || tr.routes[p.route].firstName == p.rule
	switch {
	case tr.options.GatewayFilter && (named || tr.hasNamesake(p)):
	case !tr.options.GatewayFilter && f.sent && p.vhost != p.name() && tr.index["*."+p.name()] != nil:
		// The documented limit: Authorino takes this name for the wildcard under it, and no route names it.
	case len(tr.covering(p)) > 0 && allEnforced && f.judge == nil:
		failf("%+v is covered by enforced policies alone, and yet %s", p, f)
	case len(own) == 0 && tr.options.GatewayFilter && (f.sent || f.denied):
		failf("%+v has no policy, and yet %s", p, f)
	}
}

func (tr *trial) hasNamesake(p probe) bool {
	for _, route := range tr.routes {
		if route.firstName == p.rule {
			return true
		}
	}
	return false
}
