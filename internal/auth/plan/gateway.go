package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// gateway is how the objects of one Gateway stand. Where a host is a map's key, "" stands for the route table.
type gateway struct {
	// Gateway is nil if it needs no objects.
	*auth.Gateway

	// objects counts its stored checks and filters, but for the base.
	objects int
	// hasFilter has the policies whose lookup key or stamp is in a stored filter.
	hasFilter map[types.NamespacedName]bool
	// former has the checks, DENY policies and filters of earlier releases.
	former []*generated.Object
	// orphans has a filter on each host that keeps the scheme of a policy which went with its CRD.
	orphans    map[string]*generated.Object
	hasOrphans bool

	// routesComing has the hosts with a route's filter about to be written, and hostsComing those whose own is about to
	// be written or deleted. unsettled has those with any filter that is not as it should be.
	routesComing, hostsComing, unsettled map[string]bool
	// stuck is why the first of its filters that cannot be written or deleted cannot.
	stuck          *spec.Problem
	filtersMissing bool
}

func (p *Plan) gateway(name types.NamespacedName) *gateway {
	if p.gateways[name] == nil {
		p.gateways[name] = &gateway{
			hasFilter: map[types.NamespacedName]bool{}, orphans: map[string]*generated.Object{},
			routesComing: map[string]bool{}, hostsComing: map[string]bool{}, unsettled: map[string]bool{},
		}
	}
	return p.gateways[name]
}

// survey sorts the stored checks and filters by Gateway.
func (p *Plan) survey() {
	for id, o := range p.stored.Objects {
		if o.Gateway.Name == "" {
			continue
		}
		g := p.gateway(o.Gateway)
		if isBase(o) {
			continue
		}
		g.objects++
		orphaned := p.stored.orphaned(o, p.cluster)
		g.hasOrphans = g.hasOrphans || orphaned
		switch {
		case o.Former != nil:
			g.former = append(g.former, o)
			p.formerChecks[o.Owner] = p.formerChecks[o.Owner] || id.Kind == generated.Check && !o.Former.Denies
		case id.Kind == generated.Filter:
			g.hasFilter[o.Owner] = true
			if other := g.orphans[o.Host]; orphaned && (other == nil || id.Compare(other.ID()) < 0) {
				g.orphans[o.Host] = o
			}
		}
	}
	for _, g := range p.gateways {
		slices.SortFunc(g.former, func(a, b *generated.Object) int { return a.ID().Compare(b.ID()) })
	}
}

// Ordinary reports whether no Gateway has an orphan, or an object of an earlier release.
func (p *Plan) Ordinary() bool {
	for _, g := range p.gateways {
		if g.hasOrphans || len(g.former) > 0 {
			return false
		}
	}
	return true
}

// isBase reports whether an object is one of the two that a Gateway has for all its policies.
func isBase(o *generated.Object) bool {
	return o.Gateway.Name != "" && o.Owner.Name == "" && o.Host == "" && o.Former == nil
}

// orphanOn returns an orphaned filter that a host may rely on, or nil.
func (g *gateway) orphanOn(host string) *generated.Object {
	return cmp.Or(g.orphans[host], g.orphans[""])
}

// ownFilters returns the filters that are only for a route which has a policy. It is nil if nobody will ask.
func (g *gateway) ownFilters() map[*generated.Wanted]bool {
	if len(g.orphans) == 0 {
		return nil
	}
	own := map[*generated.Wanted]bool{}
	for _, s := range g.Scopes {
		for _, w := range s.Filters {
			own[w] = own[w] || w.Owner == s.Policy.NamespacedName()
		}
	}
	return own
}

// keptForOrphan says why a filter may not be written, or is nil. We cannot know what a missing policy asked for, so on
// its hosts nothing changes but what is another policy's alone.
func (p *Plan) keptForOrphan(g *gateway, w *generated.Wanted, own map[*generated.Wanted]bool) *spec.Problem {
	orphan := g.orphanOn(w.Host)
	if orphan == nil || own[w] && !p.stored.orphaned(p.stored.Objects[w.ID], p.cluster) {
		return nil
	}
	return orphanProblem(orphan)
}

func orphanProblem(o *generated.Object) *spec.Problem {
	return spec.Problemf(index.ReasonFilterNotReady, "%s keeps the scheme of AuthPolicy %s, which went with its CRD, in force for %s; "+
		"apply that policy again, or delete its objects", o.ID(), o.Owner, cmp.Or(o.Host, "the Gateway"))
}
