package authpolicies

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file models what Istio, Envoy and Authorino do with the generated objects. It calls no code under test.

type writtenMeta struct {
	Namespace, Name string
	Annotations     map[string]string
}

func (m writtenMeta) owner() id {
	namespace, name, _ := strings.Cut(m.Annotations["hostwarden.io/policy"], "/")
	return id{namespace, name}
}

type writtenPolicy struct {
	Metadata writtenMeta
	Spec     struct {
		Action     string
		TargetRefs []struct{ Name string }
		Rules      []struct {
			To []struct {
				Operation struct {
					Hosts, NotHosts, Methods, NotMethods, Paths, NotPaths, Ports []string
				}
			}
			When []struct{ Key string }
		}
	}
}

// matches looks at the port alone on a TCP listener, as Istio does for the actions that we write.
func (p *writtenPolicy) matches(c call) bool {
	if (id{p.Metadata.Namespace, p.Spec.TargetRefs[0].Name}) != c.gateway {
		return false
	}
	for _, rule := range p.Spec.Rules {
		op := rule.To[0].Operation
		if fits(op.Ports, nil, strconv.Itoa(c.port), istioMatches) && (c.port == tcpPort || (rule.When == nil || c.canary) &&
			fits(op.Hosts, op.NotHosts, strings.ToLower(c.header), istioMatches) &&
			fits(op.Methods, op.NotMethods, c.method, istioMatches) && fits(op.Paths, op.NotPaths, c.path, istioMatches)) {
			return true
		}
	}
	return false
}

type writtenFilter struct {
	Metadata writtenMeta
	Spec     struct {
		TargetRefs       []struct{ Name string }
		WorkloadSelector struct{ Labels map[string]string }
		ConfigPatches    []struct {
			Match struct {
				RouteConfiguration struct {
					PortNumber int
					Vhost      struct {
						DomainName string
						Route      struct{ Name string }
					}
				}
			}
			Patch struct {
				Value struct {
					PerFilter map[string]struct {
						Disabled bool
						Check    struct {
							Extensions struct{ Host string } `json:"context_extensions"`
						} `json:"check_settings"`
					} `json:"typed_per_filter_config"`
				}
			}
		}
	}
}

func (f *writtenFilter) settings(port int, s served) (key string, disabled bool) {
	for _, patch := range f.Spec.ConfigPatches {
		match := patch.Match.RouteConfiguration
		if match.Vhost.DomainName == s.vhost && match.Vhost.Route.Name == s.rule && cmp.Or(match.PortNumber, port) == port {
			config := patch.Patch.Value.PerFilter["envoy.filters.http.ext_authz"]
			key, disabled = config.Check.Extensions.Host, config.Disabled
		}
	}
	return key, disabled
}

type writtenPattern struct {
	All, Any                   []writtenPattern
	Predicate, Operator, Value string
}

func allHold(patterns []writtenPattern, c call, key string) bool {
	return !slices.ContainsFunc(patterns, func(p writtenPattern) bool { return !p.holds(c, key) })
}

func (p writtenPattern) holds(c call, key string) bool {
	switch {
	case p.All != nil:
		return allHold(p.All, c, key)
	case p.Any != nil:
		return slices.ContainsFunc(p.Any, func(part writtenPattern) bool { return part.holds(c, key) })
	case p.Operator != "":
		return (key == p.Value) == (p.Operator == "eq")
	}
	predicate, negated := strings.CutPrefix(p.Predicate, "!")
	field, quoted, isMatch := strings.Cut(predicate, ".matches(")
	value := map[string]string{"request.host": c.header, "request.path": c.path}[field]
	return (isMatch && compiled(must(strconv.Unquote(strings.TrimSuffix(quoted, ")")))).MatchString(value)) != negated
}

type writtenConfig struct {
	Metadata writtenMeta
	Spec     struct {
		Hosts          []string
		When           []writtenPattern
		Authentication map[string]struct{}
		Metadata       map[string]struct{}
		Authorization  map[string]struct {
			PatternMatching struct{ Patterns []writtenPattern }
		}
	}
}

func (c *writtenConfig) id() id { return id{c.Metadata.Namespace, c.Metadata.Name} }

// scheme is 0 for one that no policy has had.
func (c *writtenConfig) scheme() (scheme int) {
	for name := range c.Spec.Authentication {
		scheme, _ = strconv.Atoi(name)
	}
	return scheme
}

// authorino runs with --allow-superseding-host-subsets.
type authorino struct {
	index map[string]*writtenConfig
	// had is never cleared, as in the real one.
	had map[id][]string
}

func (a *authorino) find(host string) *writtenConfig {
	// The real index does not tell a leading dot from none.
	if config := cmp.Or(a.index[host], a.index[strings.TrimPrefix(host, ".")]); config != nil {
		return config
	}
	labels := strings.Split(host, ".")
	for i := range len(labels) + 1 {
		if config := a.index[strings.Join(append([]string{"*"}, labels[i:]...), ".")]; config != nil {
			return config
		}
	}
	return nil
}

func (a *authorino) unload(name id) {
	for host, config := range a.index {
		if config.id() == name {
			delete(a.index, host)
		}
	}
}

// load returns the status that it reports. An earlier revision stays if this one is broken.
func (a *authorino) load(config *writtenConfig) object {
	reason, linked := "Invalid", []string{}
	if _, broken := config.Spec.Metadata["broken"]; !broken {
		for host, old := range a.index {
			if old.id() == config.id() && !slices.Contains(config.Spec.Hosts, host) {
				delete(a.index, host)
			}
		}
		reason = "Reconciled"
		for _, host := range config.Spec.Hosts {
			if other := a.find(host); other != nil && other.id() != config.id() && slices.Contains(a.had[other.id()], host) {
				reason = "HostsNotLinked"
				continue
			}
			a.index[host], a.had[config.id()], linked = config, append(a.had[config.id()], host), append(linked, host)
		}
	}
	return object{
		"conditions": []object{{"type": "Ready", "status": map[bool]string{true: "True", false: "False"}[reason == "Reconciled"], "reason": reason}},
		"summary":    object{"hostsReady": linked},
	}
}

// fate is what becomes of a request that has been routed.
type fate struct {
	sent, denied, notFound bool
	// judge is the AuthConfig that lets the right credentials through.
	judge *writtenConfig
}

func (f fate) String() string {
	if f.judge != nil {
		return fmt.Sprintf("judged by scheme %d of %s", f.judge.scheme(), f.judge.Metadata.owner())
	}
	return fmt.Sprintf("sent: %t, denied: %t, not found: %t", f.sent, f.denied, f.notFound)
}

// gatewayState is the stored objects as their consumers read them.
type gatewayState struct {
	authorino
	configs        map[id]*writtenConfig
	authorizations map[id]*writtenPolicy
	filters        map[id]*writtenFilter
}

func (g *gatewayState) filterOf(gateway id) *writtenFilter {
	for _, filter := range g.filters {
		name := filter.Spec.WorkloadSelector.Labels["gateway.networking.k8s.io/gateway-name"]
		for _, ref := range filter.Spec.TargetRefs {
			name = ref.Name
		}
		if (id{filter.Metadata.Namespace, name}) == gateway {
			return filter
		}
	}
	return nil
}

// authorize takes a proxy without withKeys for one that is too old to get the patches of routes.
func (g *gatewayState) authorize(c call, s served, withKeys bool) (f fate) {
	key, disabled := "", false
	if filter := g.filterOf(c.gateway); filter != nil {
		if c.header = compiled(`:[0-9]+$`).ReplaceAllString(c.header, ""); strings.Contains(c.header, ":") || c.header[0] == '.' {
			return fate{denied: true}
		}
		if withKeys {
			key, disabled = filter.settings(c.port, s)
		}
	}
	for _, policy := range g.authorizations {
		if policy.matches(c) {
			f.sent = f.sent || policy.Spec.Action == "CUSTOM" && !disabled
			f.denied = f.denied || policy.Spec.Action == "DENY"
		}
	}
	if !f.sent || f.denied {
		return f
	}
	name, _, _ := strings.Cut(cmp.Or(key, c.header), ":")
	config := cmp.Or(g.find(cmp.Or(key, c.header)), g.find(name))
	if config == nil {
		f.notFound = true
		return f
	}
	for _, rule := range config.Spec.Authorization {
		f.denied = f.denied || allHold(config.Spec.When, c, key) && !allHold(rule.PatternMatching.Patterns, c, key)
	}
	if !f.denied {
		f.judge = config
	}
	return f
}
