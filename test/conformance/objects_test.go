package conformance

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
)

// checkAuthConfigs looks for a host of which Authorino would give whichever AuthConfig came first.
func (tr *trial) checkAuthConfigs() {
	owners := map[string]string{}
	for _, config := range tr.authConfigs {
		for _, host := range config.Spec.Hosts {
			if other := owners[host]; other != "" {
				tr.fault("two AuthConfigs have one host", "%s, of %s and %s", host, other, config.policy())
			}
			owners[host] = config.policy()
		}
	}
}

func (tr *trial) checkValid(g gateway, message proto.Message) {
	validated, err := validateAll(message)
	tr.counts["Envoy messages validated"] += validated
	if err != nil {
		tr.fault("Envoy would refuse its configuration", "%s: %v", g.id(), err)
	}
}

// checkListeners requires that TCP and passthrough stay untouched, unless they share a port with HTTPS
// and a policy was warned of that.
func (tr *trial) checkListeners(g gateway) {
	for _, l := range g.listeners {
		tr.checkValid(g, l)
		port := l.Address.GetSocketAddress().GetPortValue()
		shared := false
		for _, declared := range tr.stored.listenersOf(g.object) {
			shared = shared || uint32(declared.Port) == port && declared.Protocol == "HTTPS"
		}
		warned := strings.Contains(fmt.Sprint(tr.warned), fmt.Sprintf("TLS listener on port %d of %s", port, g.id()))
		for _, chain := range l.FilterChains {
			if connectionManager(chain) != nil {
				continue
			}
			if tr.counts["TCP and passthrough chains"]++; stopsConnections(chain, port) && (!shared || !warned) {
				tr.fault("a TCP or passthrough listener is cut off", "%s, port %d", g.id(), port)
			}
		}
	}
}

// checkKeys requires that a key on an Envoy route leads to the policy of that very route, or to the
// Gateway's. That each route has the key it needs, the requests show.
func (tr *trial) checkKeys(g gateway) {
	for _, routes := range g.routes {
		tr.checkValid(g, routes)
		for _, vhost := range routes.VirtualHosts {
			for _, route := range vhost.Routes {
				key, source := keyOf(route), routeOf(route)
				if key == "" {
					continue
				}
				tr.counts["routes with a key"]++
				owner, allowed := "no policy", []string{}
				if config := lookUp(tr.authConfigs, checkRequest{key: key}); config != nil {
					owner = config.policy()
				}
				for _, policy := range []*object{tr.policyOn[source], tr.policyOn[g.id()]} {
					if policy != nil {
						allowed = append(allowed, policy.id())
					}
				}
				if tr.ambiguous(route.Name) {
					allowed = append(allowed, "no policy")
				}
				if !tr.filter || !slices.Contains(allowed, owner) {
					tr.fault("a route has another's key", "%s: the route %s on %v, from %s, has the key %q of %s", g.id(), route.Name, vhost.Domains, source, key, owner)
				}
			}
		}
	}
}
