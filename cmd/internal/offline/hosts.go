package offline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/store"
)

// GrantKind is read by the jobs fqdn and auth.
const GrantKind Kind = domains.Kind

// HostSet implements hosts.Registry and hosts.Namespaces. An admitted object is stored at once, so
// nothing is ever pending.
type HostSet struct {
	Rules options.HostRules
	// Objects are found by host.
	Objects    map[hosts.Kind]*store.Table[hosts.Object]
	Grants     store.Table[domains.Grant]
	namespaces store.Table[index.Namespace]
	// grantsUnread is set if the cluster would not show its grants.
	grantsUnread bool
	// Unlabelled are the namespaces whose labels a grant asked for, and which are not known.
	Unlabelled sets.Set[string]
}

// NewHosts returns an empty set.
func NewHosts(rules options.Rules) *HostSet {
	h := &HostSet{Rules: rules.HostRules, Objects: map[hosts.Kind]*store.Table[hosts.Object]{}, Unlabelled: sets.New[string]()}
	for _, k := range hosts.Kinds() {
		h.Objects[k] = &store.Table[hosts.Object]{}
	}
	return h
}

// Enforces reports whether the webhook judges a kind.
func (h *HostSet) Enforces(k hosts.Kind) bool { return slices.Contains(h.Rules.HostKinds, k) }

// Competition returns the rules by which objects compete for a host.
func (h *HostSet) Competition() hosts.Rules { return h.Rules.Competition(h.shares) }

// Domains returns the rules that the grants make.
func (h *HostSet) Domains() domains.Rules {
	return domains.Rules{Find: h.Grants.Find, DenyUngranted: h.Rules.DenyUngranted && !h.grantsUnread}
}

func (h *HostSet) apis() map[Kind]api {
	apis := map[Kind]api{
		GrantKind:     {resource: domains.Resource(), clusterScoped: true},
		NamespaceKind: {resource: index.NamespaceResource(), clusterScoped: true},
	}
	for _, k := range h.Rules.HostKinds {
		apis[Kind(k)] = api{resource: k.Resource()}
	}
	return apis
}

// readUnenforcedKinds makes the job read every kind that can hold a host, as audit and explain do.
func (w *World) readUnenforcedKinds() {
	for _, k := range hosts.Kinds() {
		if !slices.Contains(w.readers[Kind(k)], job(w.Hosts)) {
			w.readers[Kind(k)] = append(w.readers[Kind(k)], w.Hosts)
		}
		if _, read := w.apis[Kind(k)]; !read {
			w.apis[Kind(k)] = api{resource: k.Resource()}
		}
	}
}

func (h *HostSet) put(k Kind, data []byte) error {
	switch k {
	case GrantKind:
		return decodeInto(data, func(g *domains.Grant) { h.Grants.Put(types.NamespacedName{Name: g.Name}, g, domains.Keys(g)) })
	case NamespaceKind:
		return decodeInto(data, func(ns *index.Namespace) { h.namespaces.Put(types.NamespacedName{Name: ns.Name}, ns, nil) })
	}
	o, err := hosts.Kind(k).Decode(data)
	if err != nil {
		return undecodable(err)
	}
	h.Objects[o.Kind].Put(types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, o, o.Hosts)
	return nil
}

// LoadHosts reads the objects of every kind that can hold a host, and the grants.
func (l *Loader) LoadHosts(ctx context.Context) {
	l.World.readUnenforcedKinds()
	for _, k := range hosts.Kinds() {
		if l.World.Hosts.Enforces(k) {
			l.Load(ctx, Kind(k), "")
		} else {
			l.loadUnenforced(ctx, Kind(k))
		}
	}
	l.LoadGrants(ctx, false)
}

// LoadGrants also reads the namespaces, if a grant or the caller needs their labels.
func (l *Loader) LoadGrants(ctx context.Context, labelsNeeded bool) {
	h := l.World.Hosts
	h.grantsUnread = !l.loadIfAllowed(ctx, GrantKind) || l.Partial[GrantKind]
	if labelsNeeded || slices.ContainsFunc(h.Grants.All(), func(g *domains.Grant) bool { return g.Selector != nil && !g.Selector.Empty() }) {
		l.loadIfAllowed(ctx, NamespaceKind)
	}
}

// loadUnenforced leaves an API that is not installed to be asked for again, by a job that would say so.
func (l *Loader) loadUnenforced(ctx context.Context, k Kind) {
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

// Named returns the objects of some kinds that name a host.
func (h *HostSet) Named(host string, kinds []hosts.Kind) (found []*hosts.Object) {
	for _, k := range kinds {
		found = append(found, h.Objects[k].Find(host)...)
	}
	return found
}

// All returns the objects of every kind, in no order.
func (h *HostSet) All() (all []*hosts.Object) {
	for _, table := range h.Objects {
		all = append(all, table.All()...)
	}
	return all
}

// Await implements hosts.Registry.
func (h *HostSet) Await(context.Context, hosts.Kind) error { return nil }

// ByHost implements hosts.Registry.
func (h *HostSet) ByHost(host string) []*hosts.Object { return h.Named(host, h.Rules.HostKinds) }

// Reserve implements hosts.Registry.
func (h *HostSet) Reserve(_ context.Context, want hosts.Want) (hosts.Outcome, error) {
	return h.Competition().Judge(want.Object, want.Keys, h.ByHost), nil
}

// Namespace returns a namespace, which has only its name if it is not known.
func (h *HostSet) Namespace(name string) (ns *index.Namespace, known bool) {
	if ns = h.namespaces.Get("", name); ns != nil {
		return ns, true
	}
	return index.BareNamespace(name), false
}

// decide gives a namespace whose labels would matter, and are not known, the benefit of the doubt.
func (h *HostSet) decide(namespace, host string) domains.Decision {
	ns, known := h.Namespace(namespace)
	d := h.Domains().Check(host, ns)
	if !d.Allowed && !known && h.Domains().NeedsLabels(host) {
		h.Unlabelled.Insert(namespace)
		return domains.Decision{Allowed: true, Shared: slices.ContainsFunc(h.Domains().Deciding(host), func(g *domains.Grant) bool { return g.Shared })}
	}
	return d
}

func (h *HostSet) shares(host, namespace string) bool { return h.decide(namespace, host).Shared }

// Refusal returns the message for the first of some hosts that a namespace may not use, or "".
func (h *HostSet) Refusal(namespace string, names ...string) string {
	for _, host := range names {
		if d := h.decide(namespace, host); !d.Allowed {
			return d.Message
		}
	}
	return ""
}

// Ungranted implements hosts.Namespaces.
func (h *HostSet) Ungranted(_ context.Context, namespace string, names []string) (string, error) {
	return h.Refusal(namespace, names...), nil
}

// WarnOnly implements hosts.Namespaces.
func (h *HostSet) WarnOnly(_ context.Context, namespace string) bool {
	ns, _ := h.Namespace(namespace)
	return h.Rules.WarnNamespaces != nil && h.Rules.WarnNamespaces.Matches(ns.Labels)
}

// DescribeHolder is Describe for an object that holds hosts.
func (w *World) DescribeHolder(o *hosts.Object) report.Object {
	return w.Describe(Kind(o.Kind), &o.Meta)
}

// DescribeHolders is DescribeHolder for several.
func (w *World) DescribeHolders(objects []*hosts.Object) (described []report.Object) {
	for _, o := range objects {
		described = append(described, w.DescribeHolder(o))
	}
	return described
}

// AddUnenforcedHolders adds the objects in the files whose kinds the server would not look at. One that
// is malformed is left out, and fails nothing.
func (w *World) AddUnenforcedHolders(src Source) {
	if !w.Rules.Has(options.FQDN) {
		return
	}
	w.readUnenforcedKinds()
	for _, d := range w.Define(src.Files, src.Namespace, report.NewFindings("")) {
		if k := hosts.Kind(d.Kind); slices.Contains(hosts.Kinds(), k) && !w.Hosts.Enforces(k) && w.Hosts.put(d.Kind, d.asStored()) == nil {
			w.Origin[d.Identity] = d
		}
	}
}

// DescribeUnlabelled says what could not be decided about the unlabelled namespaces.
func (h *HostSet) DescribeUnlabelled() string {
	names := sets.List(h.Unlabelled)
	if more := len(names) - hosts.MaxNamed; more > 0 {
		names = append(slices.Clip(names[:hosts.MaxNamed]), fmt.Sprintf("and %d more", more))
	}
	return "whether a DomainGrant selects namespace " + strings.Join(names, ", ") + ", for lack of its labels"
}
