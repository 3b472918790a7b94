package offline

import (
	"context"
	"slices"

	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// LoadHosts reads the objects of every kind that can hold a host, and the grants.
func (l *Loader) LoadHosts(ctx context.Context) {
	l.LoadHolders(ctx, hosts.Kinds(), false)
}

// LoadHolders reads the objects of some kinds, their listeners and the grants. It also reads the namespaces, if
// one of those or the caller needs their labels.
func (l *Loader) LoadHolders(ctx context.Context, kinds []hosts.Kind, labelsNeeded bool) {
	h := l.World.Hosts
	for _, k := range hosts.Kinds() {
		switch {
		case h.Enforces(k) && h.competition.Requires(k):
			l.Load(ctx, Kind(k), "")
		case slices.Contains(kinds, k):
			l.LoadOptional(ctx, Kind(k))
		}
	}
	h.grantsUnread = !l.loadIfAllowed(ctx, GrantKind) || l.Partial[GrantKind]
	selects := func(g *domains.Grant) bool { return g.Selector != nil && !g.Selector.Empty() }
	inherits := func(o *hosts.Object) bool { return h.competition.InheritsFrom(o) != nil }
	if labelsNeeded || slices.ContainsFunc(h.Grants.All(), selects) || slices.ContainsFunc(h.All(), inherits) {
		l.loadIfAllowed(ctx, NamespaceKind)
	}
}

// LoadOptional leaves an API that is not installed to be asked for again, by a job that would say so.
func (l *Loader) LoadOptional(ctx context.Context, k Kind) {
	if !l.ifInstalled(func() { l.loadIfAllowed(ctx, k) }) {
		delete(l.complete, Identity{Kind: k})
	}
}

// loadIfAllowed leaves a kind that is forbidden to be asked for again, by a job that cannot do without it.
func (l *Loader) loadIfAllowed(ctx context.Context, k Kind) bool {
	failed := len(l.out.Errors)
	complete := l.IfAllowed(func() bool { return l.Load(ctx, k, "") })
	if !complete && len(l.out.Errors) == failed {
		delete(l.complete, Identity{Kind: k})
	}
	return complete
}

// Foresee lets the objects in the files count for each other in any order, as far as they decide hosts without
// holding any: listeners, and the default IngressClass.
func (h *HostSet) Foresee(definitions []*Definition) {
	for _, d := range definitions {
		// What is malformed is reported when it is stored.
		if d.Kind == IngressClassKind {
			_ = h.put(d.Kind, d.Over(nil))
		} else {
			_ = h.putListeners(hosts.Kind(d.Kind), d.Over(nil))
		}
	}
}
