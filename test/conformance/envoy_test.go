package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	extauthzv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	rbachttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	rbacnetworkv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/rbac/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// This file and matchers_test.go stand in for Envoy, by its documentation and source. They panic at any
// setting that could change a result and that they do not know.

const extAuthzFilter = "envoy.filters.http.ext_authz"

// request is what a client sends to a Gateway.
type request struct {
	port uint32
	// sni is the server name, which counts only on a port with TLS.
	sni                string
	method, host, path string
	// canary is the header x-canary, the only one that the worlds match by, or empty for none.
	canary string
}

func (r request) String() string {
	return fmt.Sprintf("%s %s with Host %q on port %d (SNI %s, x-canary %q)", r.method, r.path, r.host, r.port, r.sni, r.canary)
}

// plainHost is what routing goes by: Envoy cuts the header at its last colon, digits or not.
func (r request) plainHost() string {
	host := strings.ToLower(r.host)
	if i := strings.LastIndexByte(host, ':'); i >= 0 {
		host = host[:i]
	}
	return host
}

// passage is what a Gateway does with a request.
type passage struct {
	// route is nil if there is none for the request.
	route *routev3.Route
	// domain is that of the route's virtual host.
	domain string
	// denied is set if an RBAC filter refuses it, and else check if it goes to Authorino.
	denied bool
	check  *checkRequest
}

func unpack(config *anypb.Any) proto.Message {
	message, err := config.UnmarshalNew()
	if err != nil {
		return nil // Istio's own filters are wrapped, and none of them authorizes
	}
	return message
}

// chain returns the filter chain for a connection: that of the most specific server name.
func (g gateway) chain(port uint32, sni string) (best *listenerv3.FilterChain) {
	longest := -1
	for _, l := range g.listeners {
		for _, chain := range l.FilterChains {
			names := chain.GetFilterChainMatch().GetServerNames()
			if names == nil {
				names = []string{"*"}
			}
			if score := specificity(names, sni); l.Address.GetSocketAddress().GetPortValue() == port && score > longest {
				best, longest = chain, score
			}
		}
	}
	return best
}

// specificity is -1 if no name matches the host, and otherwise highest for an exact one.
func specificity(names []string, host string) int {
	best := -1
	for _, name := range names {
		if name == host {
			return 1 << 16
		} else if suffix, wild := strings.CutPrefix(name, "*"); wild && strings.HasSuffix(host, suffix) && len(host) > len(suffix) {
			best = max(best, len(suffix))
		}
	}
	return best
}

func connectionManager(chain *listenerv3.FilterChain) *hcmv3.HttpConnectionManager {
	for _, filter := range chain.GetFilters() {
		if manager, ok := unpack(filter.GetTypedConfig()).(*hcmv3.HttpConnectionManager); ok {
			return manager
		}
	}
	return nil
}

// stopsConnections reports whether a chain without HTTP denies its connections, or sends them to
// Authorino, which does.
func stopsConnections(chain *listenerv3.FilterChain, port uint32) bool {
	return slices.ContainsFunc(chain.GetFilters(), func(filter *listenerv3.Filter) bool {
		rbac, ok := unpack(filter.GetTypedConfig()).(*rbacnetworkv3.RBAC)
		return ok && (firstPolicy(rbac.ShadowRules, request{port: port}) != "" || !allows(rbac.Rules, request{port: port}))
	})
}

// server is an HTTP filter chain, unpacked once for many requests.
type server struct {
	manager *hcmv3.HttpConnectionManager
	filters []proto.Message
	routes  *routev3.RouteConfiguration
}

// server returns nil unless the connection reaches an HTTP server.
func (g gateway) server(port uint32, sni string) *server {
	chain := g.chain(port, sni)
	if s := g.servers[chain]; s != nil {
		return s
	}
	manager := connectionManager(chain)
	if manager == nil {
		return nil
	}
	s := &server{manager: manager, routes: g.routes[manager.GetRds().GetRouteConfigName()]}
	for _, filter := range manager.HttpFilters {
		s.filters = append(s.filters, unpack(filter.GetTypedConfig()))
	}
	g.servers[chain] = s
	return s
}

// placedRoute is an Envoy route with where it is served.
type placedRoute struct {
	*routev3.Route
	port   uint32
	domain string
}

func (g gateway) envoyRoutes() (all []placedRoute) {
	for _, l := range g.listeners {
		for _, chain := range l.FilterChains {
			for _, vhost := range g.routes[connectionManager(chain).GetRds().GetRouteConfigName()].GetVirtualHosts() {
				for _, route := range vhost.Routes {
					all = append(all, placedRoute{route, l.Address.GetSocketAddress().GetPortValue(), vhost.Domains[0]})
				}
			}
		}
	}
	return all
}

var numericPort = regexp.MustCompile(`:[0-9]+$`)

// pass routes a request first, and only then runs the filters in order.
func (s *server) pass(r request) (p passage) {
	if s.manager.GetStripAnyHostPort() {
		r.host = numericPort.ReplaceAllString(r.host, "")
	}
	p.route, p.domain = s.route(r)
	if p.route == nil {
		return p
	}
	matched := map[string]string{}
	for i, filter := range s.manager.HttpFilters {
		override := unpack(p.route.TypedPerFilterConfig[filter.Name])
		switch config := s.filters[i].(type) {
		case *rbachttpv3.RBAC:
			if perRoute, ok := override.(*rbachttpv3.RBACPerRoute); ok {
				config = perRoute.Rbac
			}
			if p.denied = !allows(config.GetRules(), r); p.denied {
				return p
			}
			if name := firstPolicy(config.GetShadowRules(), r); name != "" {
				matched[config.ShadowRulesStatPrefix+"shadow_effective_policy_id"] = name
			}
		case *extauthzv3.ExtAuthz:
			perRoute, _ := override.(*extauthzv3.ExtAuthzPerRoute)
			trigger := config.FilterEnabledMetadata
			if name, ok := matched[trigger.Path[0].GetKey()]; ok && matchesString(trigger.Value.GetStringMatch(), name) && !perRoute.GetDisabled() {
				p.check = &checkRequest{host: r.host, path: r.path, key: keyOf(p.route)}
			}
		default:
			if strings.Contains(filter.Name, "lua") || strings.Contains(filter.Name, "header_mutation") {
				panic("the model does not know the filter " + filter.Name)
			}
		}
	}
	return p
}

// keyOf returns a route's context_extensions.host.
func keyOf(route *routev3.Route) string {
	perRoute, _ := unpack(route.TypedPerFilterConfig[extAuthzFilter]).(*extauthzv3.ExtAuthzPerRoute)
	return perRoute.GetCheckSettings().GetContextExtensions()["host"]
}

func (s *server) route(r request) (_ *routev3.Route, domain string) {
	if !s.routes.GetIgnorePortInHostMatching() {
		panic("the model expects routing to ignore the port")
	}
	var best *routev3.VirtualHost
	longest := -1
	for _, vhost := range s.routes.VirtualHosts {
		if score := specificity(vhost.Domains, r.plainHost()); score > longest {
			best, longest = vhost, score
		}
	}
	for _, route := range best.GetRoutes() {
		if matchesRoute(route.Match, r) {
			if len(best.TypedPerFilterConfig)+len(s.routes.TypedPerFilterConfig) > 0 {
				panic("the model knows filter settings only on routes")
			}
			return route, best.Domains[0]
		}
	}
	return nil, ""
}
