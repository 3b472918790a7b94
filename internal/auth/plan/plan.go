// Package plan owns the way from the stored objects to the wanted ones: which writes are safe now, and what each policy
// still waits for.
//
// There is one order for every change. An AuthConfig comes before the filters that name it, a route's filter before its
// host's, and the filters before the check. What goes does so after the filters that still rely on it. After any part of
// that, nothing is open that was protected and is meant to be, and only a route whose own policy is changing gets 403.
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

// Step is one write. The steps of a plan may be made in any order, or at once.
type Step struct {
	ID generated.ID
	// Want is nil for a deletion, and Stored for a creation.
	Want   *generated.Wanted
	Stored *generated.Object
	// Payer is the namespace that has caused it.
	Payer string
	// Delayed says that Istio must have had time to apply the writes that it has waited for.
	Delayed bool
}

// Plan is what is left to do.
type Plan struct {
	Steps []Step

	cluster *auth.Cluster
	stored  *Stored
	failed  map[generated.ID]string
	// states has one for each wanted object that is not done, and wanted has those of the stored ones that are to stay.
	states   map[generated.ID]state
	wanted   map[*generated.Object]bool
	gateways map[types.NamespacedName]*gateway
	configs  map[*auth.Policy]*generated.Wanted
	// formerChecks has the policies with a check that an earlier release wrote, and held those whose upgrade waits.
	formerChecks map[types.NamespacedName]bool
	held         map[types.NamespacedName]*spec.Problem
}

// state is how one wanted object stands. The zero value is done.
type state struct {
	// coming says that it is about to be written, so that what depends on it waits.
	coming bool
	// stuck is why it cannot be written. Nothing waits for that, since a denial is better than an open route.
	stuck *spec.Problem
}

// Next returns the plan. failed has the error of each write that keeps failing.
func Next(c *auth.Cluster, stored *Stored, failed map[generated.ID]string) *Plan {
	p := &Plan{
		cluster: c, stored: stored, failed: failed, states: map[generated.ID]state{}, wanted: make(map[*generated.Object]bool, len(stored.Objects)),
		gateways: map[types.NamespacedName]*gateway{}, configs: make(map[*auth.Policy]*generated.Wanted, len(c.Sorted)),
		formerChecks: map[types.NamespacedName]bool{}, held: map[types.NamespacedName]*spec.Problem{},
	}
	p.survey()
	for _, policy := range c.Sorted {
		if policy.HasObjects() {
			p.putConfig(policy)
		}
	}
	for _, wanted := range c.Gateways {
		if len(wanted.Scopes) > 0 {
			g := p.gateway(wanted.NamespacedName())
			g.Gateway = wanted
			p.putFilters(g)
			p.putChecks(g)
		}
	}
	p.removeOthers()
	return p
}

// putOptions says what a write waits for, or why it cannot be made.
type putOptions struct {
	waits, delayed bool
	stuck          *spec.Problem
}

func (p *Plan) put(w *generated.Wanted, opts putOptions) state {
	stored := p.stored.Objects[w.ID]
	p.wanted[stored] = true
	var s state
	switch {
	case w.Matches(stored) && !p.stored.Definition.Inherited(stored):
		return s
	case stored != nil && !stored.Ours():
		s.stuck = spec.Problemf(index.ReasonNameTaken, "%s exists without the label %s, so it is left alone; delete it, or add the label",
			w.ID, generated.OursSelector)
	case opts.stuck != nil:
		s.stuck = opts.stuck
	default:
		s.coming = true
		if failure := p.failed[w.ID]; failure != "" {
			s = state{stuck: &spec.Problem{Reason: index.ReasonWriteFailed, Message: failure}}
		}
		if !opts.waits {
			p.Steps = append(p.Steps, Step{w.ID, w, stored, payer(w.Place), opts.delayed})
		}
	}
	p.states[w.ID] = s
	return s
}

func payer(place generated.Place) string {
	return cmp.Or(place.Route.Namespace, place.Owner.Namespace, place.Gateway.Namespace)
}

func (p *Plan) putConfig(policy *auth.Policy) {
	stored := p.stored.ConfigOf(policy.NamespacedName())
	upgrading := stored != nil && stored.Former != nil
	if upgrading && p.formerChecks[policy.NamespacedName()] {
		p.configs[policy] = policy.Config.Upgrading(stored)
		p.put(p.configs[policy], putOptions{})
		return
	}
	p.configs[policy] = policy.Config.Wanted(stored)
	p.put(p.configs[policy], putOptions{delayed: upgrading})
}

// awaits reports whether a wanted object, which may be nil, does not exist yet and is about to.
func (p *Plan) awaits(w *generated.Wanted) bool {
	return w != nil && p.states[w.ID].coming && p.stored.Objects[w.ID] == nil
}

// awaitsScheme reports whether the scheme of a policy, which may be nil, is about to be stored. Nothing waits for the
// rest of an AuthConfig, which other teams' routes can keep changing.
func (p *Plan) awaitsScheme(policy *auth.Policy) bool {
	config := p.configs[policy]
	return p.awaits(config) || p.coming(config) && p.stored.Objects[config.ID].SchemeDigest != policy.SchemeDigest
}

func (p *Plan) coming(w *generated.Wanted) bool { return w != nil && p.states[w.ID].coming }

func (p *Plan) putFilters(g *gateway) {
	p.put(g.Open, putOptions{})
	stuck := p.awaitsConfigs(g)
	if err := p.stored.NoFilters; err != nil {
		stuck = spec.Problemf(index.ReasonFilterNotReady, "no EnvoyFilter can be written: %v", err)
	}
	if g.hasOrphans && p.stored.Objects[g.Base.ID] != nil {
		p.wanted[p.stored.Objects[g.Base.ID]] = true // an orphan may need more of it than the policies do
	} else {
		p.put(g.Base, putOptions{stuck: stuck})
	}
	own := g.ownFilters()
	put := func(w *generated.Wanted, waits bool) {
		waits = waits || p.awaits(g.Base) || p.awaits(g.Open) || p.awaitsScheme(p.cluster.Policies[w.Owner])
		s := p.put(w, putOptions{waits: waits, stuck: cmp.Or(stuck, p.keptForOrphan(g, w, own))})
		if s.coming && w.ForRoute() {
			g.routesComing[w.Host] = true
		} else if s.coming {
			g.hostsComing[w.Host] = true
		}
		if s != (state{}) {
			g.unsettled[w.Host], g.stuck = true, cmp.Or(g.stuck, s.stuck)
		}
		g.filtersMissing = g.filtersMissing || s != (state{}) && p.stored.Objects[w.ID] == nil && p.failed[w.ID] == ""
	}
	for _, w := range g.Filters {
		if w.ForRoute() {
			put(w, false)
		}
	}
	for _, w := range g.Filters {
		if !w.ForRoute() && w != g.Table {
			put(w, g.routesComing[w.Host])
		}
	}
	if g.Table != nil {
		// In an upgrade, the table's lookup key would reach the routes whose own filter is yet to come.
		put(g.Table, len(g.former) > 0 && g.filtersMissing)
	}
}

func (p *Plan) putChecks(g *gateway) {
	for _, s := range g.Scopes {
		if s.Check == nil {
			continue
		}
		opts := putOptions{waits: p.awaitsScheme(s.Policy) || p.awaits(g.Base) || slices.ContainsFunc(s.Filters, p.coming)}
		if stored := p.stored.Objects[s.Check.ID]; stored != nil && stored.Former != nil {
			opts.delayed, opts.waits = true, opts.waits || g.filtersMissing
			opts.stuck = cmp.Or(p.hold(g, s, stored), p.states[g.Base.ID].stuck)
		}
		p.put(s.Check, opts)
	}
}

// removeOthers deletes what is ours and not wanted, once nothing relies on it.
func (p *Plan) removeOthers() {
	var others []*generated.Object
	for _, o := range p.stored.Objects {
		if !p.wanted[o] && o.Ours() && (o.Owner.Name != "" || o.Gateway.Name != "") {
			others = append(others, o)
		}
	}
	// relied has the policies that have a check or a filter. It is needed only for a config that is to go.
	relied := map[types.NamespacedName]bool{}
	if slices.ContainsFunc(others, func(o *generated.Object) bool { return o.Kind == generated.Config }) {
		for _, o := range p.stored.Objects {
			relied[o.Owner] = relied[o.Owner] || o.Kind == generated.Check || o.Kind == generated.Filter && p.cluster.Policies[o.Owner] == nil
		}
	}
	slices.SortFunc(others, func(a, b *generated.Object) int { return a.ID().Compare(b.ID()) })
	for _, o := range others {
		if o.Kind != generated.Filter || o.Former != nil || isBase(o) {
			continue
		}
		g := p.gateway(o.Gateway)
		g.unsettled[o.Host] = true
		if failure := p.failed[o.ID()]; failure != "" {
			g.stuck = cmp.Or(g.stuck, &spec.Problem{Reason: index.ReasonWriteFailed, Message: failure})
		} else if !o.ForRoute() && !o.Terminating {
			g.hostsComing[o.Host] = true
		}
	}
	for _, o := range others {
		g, policy := p.gateway(o.Gateway), p.cluster.Policies[o.Owner]
		var waits bool
		switch kind := o.Kind; {
		case o.Terminating || p.stored.orphaned(o, p.cluster):
			continue
		case o.Former != nil && kind != generated.Config:
			waits = p.formerStays(g, o)
		case isBase(o):
			waits = g.objects > 0
		case kind == generated.Filter && g.Gateway != nil && g.Hosts[o.Host] != nil && p.awaitsScheme(g.Hosts[o.Host].Owner):
			continue // its requests would go to that policy's earlier scheme
		case kind == generated.Filter && o.ForRoute():
			waits = g.orphanOn(o.Host) != nil || g.hostsComing[o.Host] || g.hostsComing[""]
		case kind == generated.Filter && o.Host == "":
			// It protects the routes whose own filters are on their way.
			waits = g.orphanOn("") != nil || g.Gateway != nil && slices.ContainsFunc(g.Filters, p.coming)
		case kind == generated.Filter:
			waits = g.orphanOn(o.Host) != nil || g.routesComing[o.Host] || g.Gateway != nil && p.coming(g.Table)
		case kind == generated.Check:
			waits = p.checkStays(g, o, policy)
		case policy != nil && policy.HasObjects():
			waits = !p.stored.ConfigOf(o.Owner).Loaded() && p.formerChecks[o.Owner] // an earlier release had replaced it
		default:
			waits = relied[o.Owner]
		}
		if !waits {
			p.Steps = append(p.Steps, Step{o.ID(), nil, o, payer(o.Place), o.Former != nil && g.Gateway != nil})
		}
	}
}

// checkStays reports whether a check that is not wanted is still needed: by a lock that would deny without it, or
// until what takes its place is stored.
func (p *Plan) checkStays(g *gateway, check *generated.Object, policy *auth.Policy) bool {
	notStored := func(w *generated.Wanted) bool { return p.states[w.ID] != state{} }
	if g.Gateway != nil {
		for _, s := range g.Scopes {
			if s.Policy == policy {
				return slices.ContainsFunc(s.Filters, notStored) || notStored(g.Base)
			}
		}
	}
	return g.hasFilter[check.Owner]
}
