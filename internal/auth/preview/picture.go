// Package preview owns what the commands say of a route or a request: what the generated objects do to it, and on a
// cluster whether those are the ones that are stored.
package preview

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Picture is the value that the reconciler works from, with every Gateway in it.
type Picture struct {
	*auth.Cluster
	// Stored and plan are nil unless the picture is of a cluster as it stands.
	Stored *plan.Stored
	plan   *plan.Plan

	byKey map[string]*auth.Policy
}

// New returns what some objects come to. stored is the generated objects of the cluster that they were read from, and nil
// for objects that are not all stored. verdicts may be nil.
func New(objects auth.Objects, options auth.Options, verdicts *auth.Verdicts, stored *plan.Stored) *Picture {
	p := &Picture{Stored: stored, byKey: map[string]*auth.Policy{}}
	if stored != nil {
		objects.Outdated = auth.NewObjects().Outdated
		stored.Inform(&objects, nil)
	}
	p.Cluster = auth.Builder{Options: options, Verdicts: verdicts, EveryGateway: true}.Build(objects)
	if stored != nil {
		p.plan = plan.Next(p.Cluster, stored, nil)
	}
	for _, policy := range p.Sorted {
		p.byKey[policy.Key] = policy
	}
	return p
}

// Pending says why a policy's stored objects are not the intended ones, or are not in force. It is nil if they are, or
// if the picture has no stored objects.
func (p *Picture) Pending(policy *auth.Policy) *spec.Problem {
	if p.plan == nil {
		return nil
	}
	why, soon := p.plan.Pending(policy)
	if soon {
		return spec.Problemf(why.Reason, "hostwarden has not caught up with it, since %s; see whether it is running", why.Message)
	}
	return why
}

// unsettled says why the stored objects may not do to a route on a host what the intended ones would, or is empty.
func (p *Picture) unsettled(g *auth.Gateway, h *auth.Host, route *auth.Route) string {
	if p.plan == nil {
		return ""
	}
	for _, policy := range []*auth.Policy{h.Judgement(route).Judge, h.Owner} {
		if policy == nil {
			continue
		}
		if why := p.Pending(policy); why != nil {
			return "AuthPolicy " + policy.ID() + ": " + why.Message
		}
	}
	return p.plan.Unsettled(g.NamespacedName(), h.Name)
}

// Config returns a policy's AuthConfig, or nil if it has none.
func (p *Picture) Config(policy *auth.Policy) *generated.Wanted {
	switch {
	case !policy.HasObjects():
		return nil
	case p.Stored != nil:
		return policy.Config.Wanted(p.Stored.ConfigOf(policy.NamespacedName()))
	}
	return policy.Config.Wanted(nil)
}

// Wanted returns every object that is generated: each policy's AuthConfig and checks, and then each Gateway's objects.
func (p *Picture) Wanted() (all []*generated.Wanted) {
	policies := slices.SortedFunc(slices.Values(p.Sorted), func(a, b *auth.Policy) int { return cmp.Compare(a.ID(), b.ID()) })
	for _, policy := range policies {
		all = append(append(all, p.Config(policy)), lists.Map(policy.Scopes, func(s *auth.Scope) *generated.Wanted { return s.Check })...)
	}
	for _, g := range p.Gateways {
		all = append(append(all, g.Open, g.Base), g.Filters...)
	}
	return lists.Where(all, func(w *generated.Wanted) bool { return w != nil })
}

// Manifests returns the objects that an earlier picture, which may be nil, does not have alike.
func (p *Picture) Manifests(before *Picture) (manifests []json.RawMessage) {
	known := map[string]bool{}
	if before != nil {
		for _, w := range before.Wanted() {
			known[string(w.Manifest())] = true
		}
	}
	return lists.Without(lists.Map(p.Wanted(), (*generated.Wanted).Manifest), func(m json.RawMessage) bool { return known[string(m)] })
}

// Orphans returns, sorted, the stored objects whose policy is missing.
func Orphans(objects auth.Objects, stored *plan.Stored) (orphans []*generated.Object) {
	for _, o := range stored.Objects {
		if o.Owner.Name != "" && objects.Policies[o.Owner] == nil {
			orphans = append(orphans, o)
		}
	}
	slices.SortFunc(orphans, func(a, b *generated.Object) int { return a.ID().Compare(b.ID()) })
	return orphans
}
