package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// Pending says why a policy's objects are not all in force, or is nil. With soon, that is only because some are about
// to be written.
func (p *Plan) Pending(policy *auth.Policy) (why *spec.Problem, soon bool) {
	var stuck, coming *spec.Problem
	look := func(w *generated.Wanted) {
		if w == nil {
			return
		}
		s := p.states[w.ID]
		stuck = cmp.Or(stuck, s.stuck)
		switch {
		case !s.coming || coming != nil:
		case p.isUpgrading(w):
			stuck = cmp.Or(stuck, spec.Problemf(index.ReasonUpgrading, "%s is being moved to this release's form, and the earlier objects stay in force", w.ID))
		case w.Kind == generated.Config:
			coming = spec.Problemf(index.ReasonHostsNotReady, "%s is not written yet", w.ID)
		default:
			coming = spec.Problemf(index.ReasonFilterNotReady, "%s is not written yet", w.ID)
		}
	}
	look(p.configs[policy])
	for _, s := range policy.Scopes {
		g := p.gateway(s.Gateway.NamespacedName())
		look(g.Open)
		look(g.Base)
		for _, w := range s.Filters {
			look(w)
		}
		look(s.Check)
		if s.Route == nil {
			stuck, coming = cmp.Or(stuck, g.obstacle()), cmp.Or(coming, g.backlog(policy))
		}
	}
	if stuck != nil || coming != nil {
		return cmp.Or(stuck, coming), stuck == nil
	}
	return p.unloaded(policy), false
}

// obstacle says why some route's filter cannot be made what the Gateway's policy asks for, or is nil.
func (g *gateway) obstacle() *spec.Problem {
	if len(g.orphans) > 0 {
		return orphanProblem(g.orphans[slices.Min(slices.Collect(maps.Keys(g.orphans)))])
	}
	return g.stuck
}

// backlog keeps an edit of the Gateway's policy from counting until every route's filter has followed it. After that,
// the writes for other policies do not concern it.
func (g *gateway) backlog(floor *auth.Policy) *spec.Problem {
	if len(g.unsettled) == 0 || floor.Condition(index.Enforced).Reason == index.Enforced {
		return nil
	}
	return spec.Problemf(index.ReasonFilterNotReady, "the EnvoyFilters of the Gateway's routes are not all written yet")
}

func (p *Plan) isUpgrading(w *generated.Wanted) bool {
	stored := p.stored.Objects[w.ID]
	return stored != nil && stored.Former != nil
}

func (p *Plan) unloaded(policy *auth.Policy) *spec.Problem {
	if !policy.HasObjects() {
		return nil
	}
	switch config := p.stored.Objects[p.configs[policy].ID]; {
	case config.Broken != "":
		return spec.Problemf(index.ReasonHostsNotReady, "Authorino cannot load %s, so its requests are denied: %s", config.ID(), config.Broken)
	case !config.Loaded():
		return spec.Problemf(index.ReasonHostsNotReady, "Authorino has not loaded the current scheme of %s", config.ID())
	}
	return nil
}

// Unsettled says why the filters for a host on a Gateway are not the wanted ones, or is empty.
func (p *Plan) Unsettled(gateway types.NamespacedName, host string) string {
	switch g := p.gateways[gateway]; {
	case g == nil:
	case g.orphanOn(host) != nil:
		return orphanProblem(g.orphanOn(host)).Message
	case len(g.former) > 0:
		return g.former[0].ID().String() + " is from an earlier release, and still in force"
	case g.unsettled[host] || g.unsettled[""]:
		return "hostwarden has not caught up with its EnvoyFilters; see whether it is running"
	}
	return ""
}
