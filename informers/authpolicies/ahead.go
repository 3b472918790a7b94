package authpolicies

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// A plan for the whole cluster takes longer with each team's objects, and a new route is open meanwhile. So a small
// change goes ahead: the same planner runs on the few objects that bear on a route's hosts, and we write those of its
// policy. The whole plan has each of these writes too, and it alone deletes, retries and reports.

// A small change has so many routes at most, so many around their hosts, and so many bytes generated.
const smallChange, smallSurroundings, smallBytes = 8, 512, 128 << 10

// overview is what only a whole plan knows. Nothing in it may be changed.
type overview struct {
	used     map[string]int
	outdated map[types.NamespacedName]bool
	// allowsAhead is false in a small cluster, during an upgrade, and beside orphans.
	allowsAhead bool
}

func (c *controller) allowsAhead() bool {
	last := c.overview.Load()
	return last != nil && last.allowsAhead
}

// changes has the routes that wait to go ahead, by namespace. The zero value is ready for use.
type changes struct {
	mu     sync.Mutex
	routes map[string][]routing.Ref
}

func (c *changes) add(route routing.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.routes == nil {
		c.routes = map[string][]routing.Ref{}
	}
	if known := c.routes[route.Namespace]; len(known) < smallChange && !slices.Contains(known, route) {
		c.routes[route.Namespace] = append(known, route)
	}
}

func (c *changes) take(namespace string) []routing.Ref {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.routes, namespace)
	return c.routes[namespace]
}

// goAhead takes routes of one namespace, and stops at a write that fails.
func (c *controller) goAhead(ctx context.Context, routes []routing.Ref) {
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("ahead", true))
	// A policy takes three rounds, and each race that is lost to the whole plan one more.
	for range 6 {
		p, steps := c.planAhead(routes)
		for _, step := range steps {
			if err := p.taskFor(step).run(ctx); err != nil && !errors.Is(err, errStale) {
				return
			}
		}
		if len(steps) == 0 {
			return
		}
	}
}

func (c *controller) planAhead(routes []routing.Ref) (*pass, []plan.Step) {
	last := c.overview.Load()
	if last == nil || !last.allowsAhead || len(routes) == 0 || last.used[routes[0].Namespace] > auth.ServedBytes-smallBytes {
		return nil, nil
	}
	all := c.caches.listGenerated()
	objects, complete := c.caches.around(routes)
	if !complete {
		return nil, nil
	}
	changed := func(name types.NamespacedName) bool {
		return objects.Policies[name] != nil && slices.Contains(routes, auth.Targets(objects.Policies[name])[0])
	}
	// A write over an object that is left out here would be a create, and fail.
	stored := c.caches.stored(lists.Where(all, func(o *generated.Object) bool { return changed(o.Owner) || o.Owner.Name == "" && o.Host == "" }))
	c.applySchemeVerdicts(objects)
	maps.Copy(objects.Outdated, last.outdated)
	stored.Inform(&objects, nil)
	p := &pass{controller: c, stored: stored, cluster: c.builder.Build(objects)}
	if p.cluster.Used[routes[0].Namespace] > smallBytes {
		return nil, nil
	}
	return p, lists.Where(plan.Next(p.cluster, stored, nil).Steps, func(step plan.Step) bool {
		return step.Want != nil && !step.Delayed && changed(step.Want.Owner)
	})
}

// around returns the routes that may share a host with some, and the policies of those and of the Gateways. It reports
// whether they are few, and all that the objects for the given routes rest on.
func (c *caches) around(given []routing.Ref) (o auth.Objects, complete bool) {
	policies, routes, hosts := c.policies.list(), c.listRoutes(), index.Hosts(nil)
	for _, route := range routes {
		if slices.Contains(given, routing.RefOf(route)) {
			hosts = index.HostsOf(hosts, route.Hosts)
		}
	}
	routes = lists.Where(routes, func(route *index.Route) bool { return slices.ContainsFunc(route.Hosts, hosts.Overlaps) })
	o = c.objects(routes, nil)
	kept := func(target routing.Ref) bool { return target.Kind == index.GatewayKind || o.Routes[target] != nil }
	for _, p := range policies {
		switch targets := auth.Targets(p); {
		case !slices.ContainsFunc(targets, kept):
		case len(targets) > 1:
			return o, false // which of the two it guards rests on a route that may have been left out
		default:
			o.PutPolicy(p)
		}
	}
	return o, len(routes) <= smallSurroundings
}
