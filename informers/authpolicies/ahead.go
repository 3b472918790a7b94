package authpolicies

import (
	"context"
	"errors"
	"maps"
	"slices"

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
// namespace goes ahead: the same planner runs on the few objects that bear on its hosts, and we write those of its
// route policies. The whole plan has each of these writes too, and it alone deletes, retries and reports.

// A small namespace has so many bytes generated at most, and so many routes on or around its hosts.
const smallBytes, smallRoutes = auth.RoomBytes / 8, 512

// overview is what only a whole plan knows. Nothing in it may be changed.
type overview struct {
	used     map[string]int
	outdated map[types.NamespacedName]bool
	// shortcuts says that namespaces may go ahead.
	shortcuts bool
}

// goAhead stops at a write that fails.
func (c *controller) goAhead(ctx context.Context, namespace string) {
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("ahead", true))
	// A policy takes three rounds, and a race that is lost to the whole plan one more.
	for range 6 {
		p, steps := c.planAhead(namespace)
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

func (c *controller) planAhead(namespace string) (*pass, []plan.Step) {
	last := c.overview.Load()
	if last == nil || !last.shortcuts || last.used[namespace] > smallBytes {
		return nil, nil
	}
	// A write over an object that is left out here would be a create, and fail.
	stored := c.caches.stored(func(o *generated.Object) bool {
		return o.Owner.Namespace == namespace || o.Owner.Name == "" && o.Host == ""
	})
	objects := c.caches.objects()
	if !narrow(objects, namespace) {
		return nil, nil
	}
	c.applySchemeVerdicts(objects)
	maps.Copy(objects.Outdated, last.outdated)
	stored.Inform(&objects, nil)
	cluster := c.builder.Build(objects)
	if cluster.Used[namespace] > smallBytes {
		return nil, nil
	}
	p := &pass{controller: c, stored: stored, cluster: cluster}
	return p, lists.Where(plan.Next(cluster, stored, nil).Steps, func(step plan.Step) bool {
		return step.Want != nil && !step.Delayed && step.Want.Owner.Namespace == namespace && !cluster.Policies[step.Want.Owner].OnGateway()
	})
}

// narrow keeps the routes that may share a host with one that a namespace protects, and the policies of those routes
// and of the Gateways. It reports whether they are few, and all that the namespace's objects rest on.
func narrow(o auth.Objects, namespace string) bool {
	var own [][]string
	for name, p := range o.Policies {
		if name.Namespace != namespace {
			continue
		}
		if route := o.Routes[auth.Targets(p)[0]]; route != nil {
			own = append(own, route.Hosts)
		}
	}
	hosts := index.HostsOf(own...)
	maps.DeleteFunc(o.Routes, func(_ routing.Ref, route *index.Route) bool { return !slices.ContainsFunc(route.Hosts, hosts.Overlaps) })
	kept := func(target routing.Ref) bool { return target.Kind == index.GatewayKind || o.Routes[target] != nil }
	for name, p := range o.Policies {
		switch targets := auth.Targets(p); {
		case name.Namespace != namespace && !slices.ContainsFunc(targets, kept):
			delete(o.Policies, name)
		case len(targets) > 1:
			return false // which of the two it guards rests on a route that may have been left out
		}
	}
	return len(o.Routes) <= smallRoutes
}
