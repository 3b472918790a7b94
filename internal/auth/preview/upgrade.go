package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Change is a route whose answers on a host are not the same under this release as under the one that wrote the stored objects.
type Change struct {
	Gateway *auth.Gateway
	Host    string
	Route   *index.Route
	// Message says what changes, and what to do if that is not wanted.
	Message string
}

// comparison is a picture with the stored AuthConfig for each host.
type comparison struct {
	*Picture
	listedBy map[string]*generated.Object
}

// Upgrade returns what changes when the objects of a release before 0.4.0 are replaced. It is empty if there are none.
func (p *Picture) Upgrade() (changes []Change) {
	if p.Stored == nil {
		return nil
	}
	former, c := map[types.NamespacedName][]*generated.Object{}, comparison{p, map[string]*generated.Object{}}
	for _, o := range p.Stored.Objects {
		for _, host := range o.Hosts {
			c.listedBy[host] = o
		}
		if o.Former != nil {
			former[o.Gateway] = append(former[o.Gateway], o)
		}
	}
	for _, g := range p.Gateways {
		objects := former[g.NamespacedName()]
		if len(objects) == 0 || g.Unprotected != "" {
			continue
		}
		for _, h := range g.SortedHosts() {
			for _, route := range h.Routes {
				if message := c.change(h, route, objects); message != "" && g.Serves(route.Route, h.Name) {
					changes = append(changes, Change{g, h.Name, route.Route, message})
				}
			}
		}
	}
	return changes
}

func (p comparison) change(h *auth.Host, route *auth.Route, former []*generated.Object) string {
	denials := lists.Where(former, func(o *generated.Object) bool { return o.Former.Denies })
	checks := lists.Without(former, func(o *generated.Object) bool { return o.Former.Denies })
	meant := h.Judgement(route).Judge
	var denied, opened, closed, rejudged bool
	for rule := range route.Route.RuleNames {
		sent := plan.FormerlySent(h, route, rule, checks, former)
		some, all := h.Locked(route, rule)
		locked := spec.Intersections(route.Matched(rule), some)
		denied = denied || len(plan.FormerlySent(h, route, rule, denials, nil)) > 0
		opened = opened || len(spec.Subtract(sent, all)) > 0
		closed = closed || len(spec.Subtract(locked, sent)) > 0
		rejudged = rejudged || len(locked) > 0 && !p.judgedAlike(h, route, rule)
	}
	switch {
	case meant != nil && meant.Denies:
		return "all its requests will be denied, since AuthPolicy " + meant.ID() + " is not accepted or cannot be loaded; mend that policy first"
	case opened && (route.Free || route.Route.Public != "" && meant == nil):
		return "it will need no credential, since it only redirects, only answers ACME challenges, or is marked public; " +
			"give it a policy if it must stay checked"
	case opened && p.beneathWildcard(h, route):
		return "the policy of a wildcard route checks it now, and will not; until it has a policy that covers all of it, or the " +
			"annotation " + index.PublicAnnotation + ", the upgrade of that policy waits"
	case closed && meant == nil:
		return "those of its requests that the policy of another route on its host names will be checked or denied; " +
			"give it a policy of its own, or the annotation " + index.PublicAnnotation
	case denied:
		return "requests that are denied now, to keep them from the wrong scheme, will be judged by its own policy or its Gateway's"
	case closed || rejudged:
		return "some of its requests will be judged by another policy than now: that of the route itself, else that of its Gateway"
	}
	return ""
}

// judgedAlike reports whether Authorino finds the stored AuthConfig of a rule's judge, by lookup key or by its host.
func (p comparison) judgedAlike(h *auth.Host, route *auth.Route, rule int) bool {
	judge := p.byKey[h.SettingOf(route, rule).Key]
	if judge == nil {
		return false
	}
	for _, name := range append([]string{judge.Key}, index.HostAndWider(h.Name)...) {
		if config := p.listedBy[name]; config != nil {
			return config.Owner == judge.NamespacedName()
		}
	}
	// The judge's rules may name only some hosts beneath a wildcard.
	config := p.Stored.ConfigOf(judge.NamespacedName())
	return config != nil && config.Hosts.Overlaps(h.Name)
}

func (p *Picture) beneathWildcard(h *auth.Host, route *auth.Route) bool {
	return slices.ContainsFunc(p.Sorted, func(policy *auth.Policy) bool {
		over := policy.Hosts.Narrowest(h.Name)
		return !policy.OnGateway() && policy.Target != route.Ref() && over != "" && over != h.Name
	})
}
