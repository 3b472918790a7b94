package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Gateway is what one Gateway comes to.
type Gateway struct {
	*routing.Gateway
	// Unprotected says why our objects are not known to take effect here, or is empty.
	Unprotected string
	// Scopes has one for each policy that is on the Gateway or on one of its routes.
	Scopes []*Scope
	// Routes has the oldest first, and Hosts has the hosts of them all.
	Routes []*Route
	Hosts  map[string]*Host

	// Base, Open and Filters are what it needs once it has Scopes. Table is among Filters, and nil if it has no policy of its own.
	Base, Open, Table *generated.Wanted
	Filters           []*generated.Wanted
	// Hazards are the objects here that may keep a policy from taking effect.
	Hazards []Hazard

	cluster       *Cluster
	listenerHosts index.Hosts
	ports         []int32
	// ownStreams are the ports of its own TCP and TLS listeners, and allStreams those of its ListenerSets too.
	ownStreams, allStreams []int32
	foreignChecks          []*generated.Object
	services               []*index.Service
	groups                 []*RouteGroup
	// floors are the scopes of the Gateway's own policies. The first is the one that judges.
	floors []*Scope
	// byFloor, unjudged and free are shared by the routes that have no policy. byFloor is nil without floors.
	byFloor, unjudged, free *Judgement
}

// Route is a route on a Gateway.
type Route struct {
	*routing.Attachment
	// Free says that it needs no credential unless it has a policy of its own.
	Free bool

	// scopes are those of its policies. own is its judgement if it has any, filled on demand.
	scopes []*Scope
	own    *Judgement
	// groups are those that it is in.
	groups []*RouteGroup
	// charged says that its namespace has been asked for room for its patches, and noRoom that it had none.
	charged, noRoom bool
}

func (c *Cluster) newGateway(parent *routing.Gateway) *Gateway {
	g := &Gateway{Gateway: parent, cluster: c, unjudged: &Judgement{}}
	g.Unprotected = c.unprotected(g)
	g.listenerHosts, g.ports = routing.Listening(g.Parents()...)
	g.foreignChecks = lists.Where(c.Objects.ForeignChecks, func(o *generated.Object) bool { return o.MayApplyTo(parent.Gateway) })
	for _, service := range c.Objects.Services {
		if service.Namespace == g.Namespace && service.Gateway == g.Name {
			g.services = append(g.services, service)
		}
	}
	g.findStreams()
	g.Routes = lists.Map(parent.Attachments, func(a *routing.Attachment) *Route { return &Route{Attachment: a} })
	return g
}

// listTargets adds the Gateway and its routes to those that policies can take effect on.
func (g *Gateway) listTargets(attached map[routing.Ref][]attachment) {
	if !g.cluster.Options.Counts(g.NamespacedName()) {
		return
	}
	if len(g.ports) > 0 {
		attached[routing.RefTo(index.GatewayKind, g.NamespacedName())] = []attachment{{gateway: g}}
	}
	for _, route := range g.Routes {
		attached[route.Ref()] = append(attached[route.Ref()], attachment{g, route})
	}
}

// Ref returns the route's kind and name.
func (r *Route) Ref() routing.Ref { return routing.RefOf(r.Route) }

func (c *Cluster) unprotected(g *Gateway) string {
	switch {
	case !c.Options.Counts(g.NamespacedName()):
		return "the Gateway is not among --auth-gateways"
	case !c.runsIstio(g.Class):
		return fmt.Sprintf("Gateway %s has the class %q, which Istio does not run on Envoy, so nothing is checked there; "+
			"use one of Istio's classes", g.ID(), g.Class)
	case g.SelfDeployed && !g.PodsLabelled:
		return fmt.Sprintf("Istio does not deploy Gateway %s, and checks its requests only if its pods have the label %s=%s; "+
			"once they have, annotate the Gateway with %s=true", g.ID(), index.GatewayNameLabel, g.Name, index.PodsLabelledAnnotation)
	}
	return ""
}

// runsIstio goes by a class's controller, and by its name if the class is not known.
func (c *Cluster) runsIstio(name string) bool {
	if class := c.Objects.Classes[name]; class != nil {
		return class.Controller == "istio.io/gateway-controller" || strings.HasPrefix(class.Controller, "openshift.io/gateway-controller")
	}
	return name == "" || name == "istio" || name == "openshift-default"
}

// findStreams finds the ports that have only TCP or TLS listeners.
func (g *Gateway) findStreams() {
	// Each is in every check, so there is a limit.
	const most = 128
	for _, parent := range g.Parents() {
		streams := lists.Without(parent.StreamPorts, func(port int32) bool {
			_, hasHTTP := slices.BinarySearch(g.ports, port)
			return hasHTTP || slices.Contains(g.allStreams, port)
		})
		g.allStreams = append(g.allStreams, streams[:min(len(streams), most-len(g.allStreams))]...)
		if parent == g.Gateway.Gateway {
			g.ownStreams = streams
		}
	}
}

// streamPorts returns the ports that a check leaves out. On a TCP or TLS listener Istio drops all of a rule but its
// ports, and Authorino then denies every connection. That is right for a team's listener under the Gateway's policy.
func (g *Gateway) streamPorts(ofRoute bool) []int32 {
	if ofRoute {
		return g.allStreams
	}
	return g.ownStreams
}

// notPorts returns the numbers by which Envoy may know some ports, but for the ports that it cannot tell from a named one.
// It goes by a Service's target, or behind the PROXY protocol by the port itself.
func (g *Gateway) notPorts(ports, named []int32) (others []int32) {
	numbers := func(port int32) []int32 {
		all := []int32{port}
		for _, service := range g.services {
			if target := service.Targets[port]; target != 0 {
				all = append(all, target)
			}
		}
		return all
	}
	checked := slices.Concat(lists.Map(named, numbers)...)
	for _, all := range lists.Map(ports, numbers) {
		if !slices.ContainsFunc(all, func(number int32) bool { return slices.Contains(checked, number) }) {
			others = append(others, all...)
		}
	}
	return lists.Set(others)
}

// SecondProvider says which policy of someone else's has Istio deny the requests of ours here, or is empty.
func (g *Gateway) SecondProvider() string {
	provider := g.cluster.Options.Provider
	others := lists.Where(g.foreignChecks, func(o *generated.Object) bool { return o.Foreign.Provider != provider })
	if len(others) == 0 {
		return ""
	}
	names := lists.Set(lists.Map(others, func(o *generated.Object) string { return o.ID().NamespacedName.String() }))
	return fmt.Sprintf("AuthorizationPolicy %s may name a second CUSTOM provider on Gateway %s, and by default Istio then denies the requests "+
		"of both; use the provider %q there, or another Gateway", lists.Brief(names), g.ID(), provider)
}
