// Package auth owns the one rule of the auth job: a request is judged by the policy of the route that serves it, else by
// its Gateway's policy. Build is a pure function from Gateways, routes and policies to the objects that carry that out.
//
// It never predicts which route serves a request. Envoy's own choice of route picks a lookup key and a lock, and the
// lock denies what that key's scheme has not passed. So whatever it gets wrong ends in 403.
package auth

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Objects is all that Build reads.
type Objects struct {
	routing.Objects
	Policies map[types.NamespacedName]*index.AuthPolicy
	Classes  map[string]*index.GatewayClass
	// Services are those that lead a port of some Gateway to another number.
	Services map[types.NamespacedName]*index.Service
	// ForeignChecks are the CUSTOM policies that are not ours.
	ForeignChecks []*generated.Object
	// Outdated has the policies whose earlier scheme Authorino may be judging by, for want of the present one.
	Outdated map[types.NamespacedName]bool
}

// NewObjects returns an empty set.
func NewObjects() Objects {
	return Objects{
		Objects: routing.NewObjects(), Policies: map[types.NamespacedName]*index.AuthPolicy{},
		Classes: map[string]*index.GatewayClass{}, Services: map[types.NamespacedName]*index.Service{},
		Outdated: map[types.NamespacedName]bool{},
	}
}

// PutPolicy stores an AuthPolicy, in place of the one of its name.
func (o Objects) PutPolicy(p *index.AuthPolicy) { o.Policies[p.NamespacedName()] = p }

// PutClass stores a GatewayClass.
func (o Objects) PutClass(class *index.GatewayClass) { o.Classes[class.Name] = class }

// PutService stores a Service, if it maps a port.
func (o Objects) PutService(service *index.Service) {
	if service.Targets != nil {
		o.Services[service.NamespacedName()] = service
	}
}

// Cluster is what some objects come to. The reconciler, the webhook and the commands all read this one value, and
// change nothing in it.
type Cluster struct {
	Objects Objects
	Options Options
	// Policies has them all, and Sorted the same in the order in which they get room.
	Policies map[types.NamespacedName]*Policy
	Sorted   []*Policy
	// Gateways is sorted, and has those that some policy is on, or that Build was asked for.
	Gateways []*Gateway
	// Used has the bytes that each namespace asks for.
	Used map[string]int

	// roomless are the policies whose objects do not fit.
	roomless []*Policy
}

// Builder builds Clusters.
type Builder struct {
	Options Options
	// Verdicts may be nil.
	Verdicts *Verdicts
	// EveryGateway has it also describe the Gateways that have no policy.
	EveryGateway bool
}

// Build takes time in step with the policies, and with the hosts of the routes on their Gateways.
func (b Builder) Build(o Objects) *Cluster {
	c := &Cluster{Objects: o, Options: b.Options, Policies: make(map[types.NamespacedName]*Policy, len(o.Policies)), Used: map[string]int{}}
	named := map[types.NamespacedName]bool{}
	for name, given := range o.Policies {
		c.Policies[name] = newPolicy(given, b.Verdicts.of(given, b.Options.Options))
		for _, target := range Targets(given) {
			for _, gateway := range c.gatewaysOf(target) {
				named[gateway] = true
			}
		}
	}
	// A Gateway's policy protects other teams too, so it gets room before the routes' policies of its namespace.
	c.Sorted = slices.SortedFunc(maps.Values(c.Policies), func(a, b *Policy) int {
		return cmp.Or(cmp.Compare(rank(a.OnGateway()), rank(b.OnGateway())), a.CompareAge(&b.Meta))
	})
	attached := make(map[routing.Ref][]attachment, len(o.Policies))
	for _, parent := range o.Gateways(func(name types.NamespacedName) bool { return b.EveryGateway || named[name] }) {
		g := c.newGateway(parent)
		c.Gateways = append(c.Gateways, g)
		g.listTargets(attached)
	}
	c.dropUnpaidRules()
	for _, p := range c.Sorted {
		c.attach(p, attached)
	}
	for _, g := range c.Gateways {
		g.judgeRoutes()
	}
	c.listHosts()
	for _, p := range c.Sorted {
		c.charge(p)
	}
	for _, g := range c.Gateways {
		g.writeFilters()
		g.findFreezers()
	}
	return c
}

// rank sorts what passes a test first.
func rank(first bool) int {
	if first {
		return 0
	}
	return 1
}

// gatewaysOf returns the Gateways that a target is or names. They need not exist.
func (c *Cluster) gatewaysOf(target routing.Ref) []types.NamespacedName {
	if route := c.Objects.Routes[target]; route != nil {
		return c.Objects.GatewaysOf(route)
	}
	if target.Kind == index.GatewayKind {
		return []types.NamespacedName{{Namespace: target.Namespace, Name: target.Name}}
	}
	return nil
}

// listHosts gives each policy its AuthConfig. Authorino lets one AuthConfig have a host, so none lists a host that
// another policy has too, on any Gateway. The lookup key needs no host; a listed one only works before the filter does.
func (c *Cluster) listHosts() {
	// The guard is one expression, which must stay short.
	const mostAlone = 16
	wanted := make(map[string]int, len(c.Sorted))
	for _, p := range c.Sorted {
		for _, host := range p.JudgedHosts() {
			wanted[host]++
		}
	}
	// judged has nil for a host with several judges, or with a route that has none. A Gateway with no policy sends
	// nothing to Authorino.
	judged := make(map[string]*Policy, len(c.Sorted))
	for _, g := range lists.Where(c.Gateways, func(g *Gateway) bool { return len(g.Scopes) > 0 }) {
		for _, group := range g.groups {
			only := group.onlyJudge()
			for _, name := range group.hosts {
				if other, seen := judged[name]; !seen || other == only {
					judged[name] = only
				} else {
					judged[name] = nil
				}
			}
		}
	}
	for _, p := range c.Sorted {
		hosts := lists.Where(p.JudgedHosts(), func(host string) bool {
			return wanted[host] == 1 && (host != index.AnyHost || c.Options.AllowCatchAllHost)
		})
		alone := lists.Where(hosts, func(host string) bool { return !index.IsWildcard(host) && judged[host] == p })
		p.Config = generated.PolicyConfig{
			Policy: p.AuthPolicy, Key: p.Key, Invalid: p.invalid, Hosts: hosts, Alone: alone[:min(len(alone), mostAlone)], Labels: c.Options.ConfigLabels,
		}
	}
}
