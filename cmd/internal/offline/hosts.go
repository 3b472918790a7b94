package offline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/store"
)

// NotEnforced ends a warning that would be an error with other --host-kinds.
const NotEnforced = " (not enforced: see --host-kinds)"

// HostSet implements hosts.Registry, hosts.Namespaces and hosts.Cluster. An admitted object is stored at once, so
// nothing is ever pending.
type HostSet struct {
	Rules       options.HostRules
	competition hosts.Rules
	// Objects are found by host, and by the parents from which they may inherit one.
	Objects map[hosts.Kind]*store.Table[hosts.Object]
	Grants  store.Table[domains.Grant]
	// listeners are found by host.
	listeners  map[hosts.Kind]*store.Table[index.Gateway]
	namespaces store.Table[index.Namespace]
	classes    store.Table[metav1.PartialObjectMetadata]
	spent      map[string]int
	// grantsUnread is set if the grants are not known.
	grantsUnread bool
	// unlabelled are the namespaces whose labels a grant asked for, and which are not known.
	unlabelled sets.Set[string]
}

// NewHosts returns an empty set.
func NewHosts(rules options.Rules) *HostSet {
	h := &HostSet{
		Rules: rules.HostRules, competition: rules.Competition(), unlabelled: sets.New[string](), spent: map[string]int{},
		Objects: map[hosts.Kind]*store.Table[hosts.Object]{}, listeners: map[hosts.Kind]*store.Table[index.Gateway]{},
	}
	h.competition.Cluster = h
	for _, k := range hosts.Kinds() {
		h.Objects[k] = &store.Table[hosts.Object]{}
		if k.Describe().Listens {
			h.listeners[k] = &store.Table[index.Gateway]{}
		}
	}
	return h
}

// Enforces reports whether the webhook keeps the hosts of a kind unique.
func (h *HostSet) Enforces(k hosts.Kind) bool { return slices.Contains(h.Rules.HostKinds, k) }

// Guards is Enforces for an object.
func (h *HostSet) Guards(o *hosts.Object) bool { return h.competition.Guards(o) }

// Competition returns the rules that the webhook enforces.
func (h *HostSet) Competition() hosts.Rules { return h.competition }

// Everywhere is Competition for every class and every Gateway, enforced or not.
func (h *HostSet) Everywhere() hosts.Rules {
	rules := h.competition
	rules.Kinds, rules.ContoursOnly = nil, false
	return rules
}

// Domains returns the rules that the grants make.
func (h *HostSet) Domains() domains.Rules {
	return domains.Rules{Find: h.Grants.Find, DenyUngranted: h.Rules.DenyUngranted && !h.grantsUnread}
}

func (h *HostSet) put(k Kind, data []byte) error {
	switch k {
	case GrantKind:
		return decodeInto(data, func(g *domains.Grant) { h.Grants.Put(types.NamespacedName{Name: g.Name}, g, domains.Keys(g)) })
	case NamespaceKind:
		return decodeInto(data, func(ns *index.Namespace) { h.namespaces.Put(types.NamespacedName{Name: ns.Name}, ns, nil) })
	case IngressClassKind:
		return decodeInto(data, func(c *metav1.PartialObjectMetadata) { h.classes.Put(types.NamespacedName{Name: c.Name}, c, nil) })
	}
	o, err := h.competition.Decode(hosts.Kind(k), data)
	if err != nil {
		return undecodable(err)
	}
	keys := slices.Clone(o.Hosts)
	for _, parent := range h.competition.InheritsFrom(o) {
		keys = append(keys, string(parent))
	}
	if h.Enforces(o.Kind) {
		h.spent[o.Namespace] += o.Cost() - h.Objects[o.Kind].Get(o.Namespace, o.Name).Cost()
	}
	h.Objects[o.Kind].Put(types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, o, keys)
	return h.putListeners(o.Kind, data)
}

func (h *HostSet) putListeners(k hosts.Kind, data []byte) error {
	table := h.listeners[k]
	if table == nil {
		return nil
	}
	o, err := h.competition.Decode(k, data)
	if err == nil {
		table.Put(o.NamespacedName(), o.Listeners(), o.Hosts)
	}
	return err
}

// Listeners implements hosts.Cluster.
func (h *HostSet) Listeners(parent hosts.Parent) *index.Gateway {
	kind, namespace, name := parent.Split()
	if table := h.listeners[hosts.Kind(kind)]; table != nil {
		return table.Get(namespace, name)
	}
	return nil
}

// FindAll returns what finds the holders of every kind, for as long as none is stored.
func (h *HostSet) FindAll() *hosts.Finder { return h.Everywhere().Finder(h.Index()) }

// Index implements hosts.Cluster.
func (h *HostSet) Index() hosts.Index {
	find := func(key string) (found []*hosts.Object) {
		for _, table := range h.Objects {
			found = append(found, table.Find(key)...)
		}
		return found
	}
	return hosts.Index{Naming: find, Listening: h.listeningFor, Inheriting: func(p hosts.Parent) []*hosts.Object { return find(string(p)) }}
}

func (h *HostSet) listeningFor(host string) (parents []hosts.Parent) {
	for k, table := range h.listeners {
		for _, g := range table.Find(host) {
			parents = append(parents, hosts.ParentOf(k, &g.Meta))
		}
	}
	return parents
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

// Spent implements hosts.Registry.
func (h *HostSet) Spent(namespace string) int { return h.spent[namespace] }

// Reserve implements hosts.Registry.
func (h *HostSet) Reserve(_ context.Context, want hosts.Want) (hosts.Outcome, error) {
	return h.competition.Judge(want, h.Index()), nil
}

// Namespace implements hosts.Cluster.
func (h *HostSet) Namespace(name string) (ns *index.Namespace, known bool) {
	if ns := h.namespaces.Get("", name); ns != nil {
		return ns, true
	}
	return index.BareNamespace(name), false
}

// inDoubt reports whether a host would be refused only for lack of a namespace's labels. The namespace then gets
// the benefit of the doubt.
func (h *HostSet) inDoubt(namespace, host string) bool {
	ns, known := h.Namespace(namespace)
	if known || !h.Domains().NeedsLabels(host) || h.Domains().Check(host, ns).Allowed {
		return false
	}
	h.unlabelled.Insert(namespace)
	return true
}

// Grant implements hosts.Cluster.
func (h *HostSet) Grant(host, namespace string) (allowed, shared bool) {
	if h.inDoubt(namespace, host) {
		return true, slices.ContainsFunc(h.Domains().Deciding(host), func(g *domains.Grant) bool { return g.Shared || g.Paths != nil })
	}
	ns, _ := h.Namespace(namespace)
	d := h.Domains().Check(host, ns)
	return d.Allowed, d.Shared
}

// Refusal says why a namespace may not make a use, or returns "".
func (h *HostSet) Refusal(namespace string, use domains.Use) string {
	ns, _ := h.Namespace(namespace)
	if refusal := h.Domains().Refusal(use, ns); refusal != "" && !h.inDoubt(namespace, use.Host) {
		return refusal
	}
	return ""
}

// Refusals returns, by host, why the grants would refuse an object if it were new.
func (h *HostSet) Refusals(o *hosts.Object) map[string]string {
	refusals := map[string]string{}
	for _, use := range h.competition.NewUses(nil, o) {
		if refusal := h.Refusal(o.Namespace, use); refusal != "" && refusals[use.Host] == "" {
			refusals[use.Host] = refusal + h.competition.PlatformHint(o)
		}
	}
	return refusals
}

// Ungranted implements hosts.Namespaces.
func (h *HostSet) Ungranted(_ context.Context, namespace string, uses []domains.Use) (string, error) {
	for _, use := range uses {
		if refusal := h.Refusal(namespace, use); refusal != "" {
			return refusal, nil
		}
	}
	return "", nil
}

// Enforced implements hosts.Cluster.
func (h *HostSet) Enforced(namespace string) bool {
	ns, _ := h.Namespace(namespace)
	return h.Rules.WarnNamespaces == nil || !h.Rules.WarnNamespaces.Matches(ns.Labels)
}

// WarnOnly implements hosts.Namespaces.
func (h *HostSet) WarnOnly(_ context.Context, namespace string) bool { return !h.Enforced(namespace) }

// Protected implements hosts.Namespaces.
func (h *HostSet) Protected(uses []domains.Use) []domains.Use {
	return h.Domains().GrantedTo(uses, h.namespaces.All(), h.Enforced)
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

// OmitUnlabelled notes what could not be decided about the unlabelled namespaces.
func (h *HostSet) OmitUnlabelled(out *report.Header) {
	if len(h.unlabelled) > 0 {
		out.Omit("whether a DomainGrant selects namespace " + lists.Brief(sets.List(h.unlabelled)) + ", for lack of its labels")
	}
}

// Foresee lets the objects in the files count for each other in any order, as far as they decide hosts without
// holding any: listeners, and the default IngressClass.
func (h *HostSet) Foresee(objects []*Object) {
	for _, o := range objects {
		// What is malformed is reported when it is stored.
		if o.Kind == IngressClassKind {
			_ = h.put(o.Kind, o.Over(nil))
		} else {
			_ = h.putListeners(hosts.Kind(o.Kind), o.Over(nil))
		}
	}
}

const classField = "ingressClassName"

// WithClass returns an Ingress that names no class with the one that the API server would store: that of its old self, or
// the default. It returns any other object as it is.
func (w *World) WithClass(o *Object) *Object {
	fields := specFields(o.Spec)
	_, annotated := o.Metadata.Annotations[networkingv1beta1.AnnotationIngressClass]
	if o.Kind != Kind(hosts.Ingress) || annotated || fields == nil || fields[classField] != nil {
		return o
	}
	var old parts
	if json.Unmarshal(w.Stored[o.Identity], &old) == nil {
		fields[classField] = specFields(old.Spec)[classField]
	} else if name := w.Hosts.defaultClass(); name != "" {
		fields[classField] = Encode(name)
	}
	if fields[classField] == nil {
		return o
	}
	filled := *o
	filled.Spec = Encode(fields)
	return &filled
}

// specFields leaves out those that are null, and returns nil for a spec that is malformed.
func specFields(spec json.RawMessage) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(spec, &fields) // that is reported when the object is stored
	if string(fields[classField]) == "null" {
		delete(fields, classField)
	}
	return fields
}

// defaultClass follows the API server: of several defaults, the newest counts.
func (h *HostSet) defaultClass() string {
	defaults := slices.DeleteFunc(h.classes.All(), func(class *metav1.PartialObjectMetadata) bool {
		return class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] != "true"
	})
	if len(defaults) == 0 {
		return ""
	}
	return slices.MinFunc(defaults, func(a, b *metav1.PartialObjectMetadata) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}

// AddGrantFaults reports what keeps some grants from doing what they seem to.
func (w *World) AddGrantFaults(out *report.Findings, grants []*domains.Grant) {
	for _, g := range grants {
		for _, name := range g.Namespaces {
			if w.LacksNamespace(name) {
				out.Add(report.Warning, "domain", w.Describe(GrantKind, &g.Meta),
					fmt.Sprintf("namespace %q does not exist, and whoever creates it gets the domain; correct the name, or create it",
						name))
			}
		}
	}
}

// Refused is a host that the grants do not allow an object to have.
type Refused struct {
	Object Identity
	Host   string
}

// AllRefused returns why, for each such host.
func (h *HostSet) AllRefused() map[Refused]string {
	refused := map[Refused]string{}
	for _, o := range h.All() {
		for host, why := range h.Refusals(o) {
			refused[Refused{Identity{Kind(o.Kind), o.Namespace, o.Name}, host}] = why
		}
	}
	return refused
}
