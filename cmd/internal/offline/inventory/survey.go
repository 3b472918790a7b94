package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/external"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Surveyed is who serves what in one world.
type Surveyed struct {
	// Rows are sorted.
	Rows []*Row
	// Unplaced are the objects that serve requests on hosts that cannot be told.
	Unplaced []*offline.Object
}

// surveyor makes the rows of one world.
type surveyor struct {
	*offline.World
	Surveyed
	out *report.Header
	// aimedAt has our policies by their target.
	aimedAt  map[offline.Identity][]*auth.Policy
	external *external.Policies
	finder   *hosts.Finder
	// attached has the routes that are known to be served, with each of their Gateways and with "".
	attached sets.Set[attachment]
	trees    map[offline.Identity]serving.Tree
	ways     int
	// duplicates has, for each host that was asked about, the objects that clash on it.
	duplicates map[string]sets.Set[*hosts.Object]
	// refusals has, for each object that was asked about, what the grants have against its hosts.
	refusals map[*hosts.Object]map[string]string
}

type attachment struct {
	route   offline.Identity
	gateway string
}

// Survey takes what the Gateways serve from the auth job, which knows their listeners, and the rest from the fqdn job.
func Survey(w *offline.World, out *report.Header) Surveyed {
	s := &surveyor{
		World: w, out: out, external: external.In(w), finder: w.Hosts.FindAll(), attached: sets.New[attachment](),
		trees:      map[offline.Identity]serving.Tree{},
		duplicates: map[string]sets.Set[*hosts.Object]{}, refusals: map[*hosts.Object]map[string]string{},
	}
	s.addAttachedRoutes()
	all := w.Hosts.All()
	listens := func(o *hosts.Object) bool { return o.Kind.Describe().Listens }
	for _, o := range lists.Without(all, listens) {
		s.addHolder(o)
	}
	s.addListeners(lists.Where(all, listens))
	slices.SortFunc(s.Rows, func(a, b *Row) int { return a.Compare(b.Exposure) })
	s.omitUnplaced()
	w.OmitJobs(out)
	return s.Surveyed
}

func identity(o *hosts.Object) offline.Identity {
	return offline.Identity{Kind: offline.Kind(o.Kind), Namespace: o.Namespace, Name: o.Name}
}

// addHolder leaves out where a route is known to be attached.
func (s *surveyor) addHolder(o *hosts.Object) {
	id := identity(o)
	names := sets.New(o.Hosts...).Insert(hosts.OfKeys(s.Hosts.Everywhere().Keys(o))...)
	forAnyHost := func(rule serving.Rule) bool { return rule.Host == index.AnyHost }
	switch {
	case len(names) == 0 && o.Kind == hosts.HTTPProxy: // it is part of another
	case len(names) == 0 && o.Kind == hosts.Route:
		names.Insert(s.generatedHost(id))
	case len(names) == 0 || slices.ContainsFunc(s.tree(id).Rules, forAnyHost):
		names.Insert(index.AnyHost)
	}
	for host := range names {
		if o.Kind.Describe().InClass {
			s.add(s.inClass(id, host, o.Class))
		}
		for _, parent := range o.Parents {
			kind, _, _ := parent.Split()
			// What attaches through a ListenerSet is listed under the set's Gateway.
			throughSet := hosts.Kind(kind) == hosts.ListenerSet && s.attached.Has(attachment{route: id})
			switch class, isClass := parent.Class(); {
			case isClass:
				s.add(s.inClass(id, host, class))
			case o.Kind != hosts.HTTPRoute && o.Kind != hosts.GRPCRoute:
				s.add(s.onParent(id, host, parent))
			case !throughSet && !s.attached.Has(attachment{id, string(parent)}):
				s.add(s.unattachedRoute(id, host, parent))
			}
		}
	}
}

// generatedHost stands for the one that OpenShift would give to a Route.
func (s *surveyor) generatedHost(route offline.Identity) string {
	var spec struct{ Subdomain string }
	s.Objects[route].ReadSpec(&spec)
	s.out.NoteOnce(report.Note{Text: "the domain of each Route that names no host; give --route-domains"})
	return cmp.Or(spec.Subdomain, route.Name+"-"+route.Namespace) + ".(route-domain)"
}

// addListeners adds the hosts of listeners that no other row shows on their Gateway, or with which something is wrong.
func (s *surveyor) addListeners(listeners []*hosts.Object) {
	type place struct{ namespace, gateway, host string }
	shown := sets.New[place]()
	for _, row := range lists.Where(s.Rows, func(row *Row) bool { return row.Gateway != nil }) {
		for _, host := range index.HostAndWider(row.Host) {
			shown.Insert(place{row.Gateway.Namespace, row.Gateway.Name, host})
		}
	}
	for _, o := range listeners {
		for _, host := range o.Hosts {
			row := s.onParent(identity(o), host, cmp.Or(append(slices.Clip(o.Parents), hosts.ParentOf(o.Kind, &o.Meta))...))
			row.Access = report.AccessNotServed
			if !shown.Has(place{row.Gateway.Namespace, row.Gateway.Name, host}) || row.Problems != nil {
				s.Rows = append(s.Rows, &Row{Exposure: row})
			}
		}
	}
}

func (s *surveyor) onParent(id offline.Identity, host string, parent hosts.Parent) report.Exposure {
	row := s.row(id, host)
	kind, namespace, name := parent.Split()
	row.Gateway = new(s.Describe(offline.Kind(kind), &index.Meta{Namespace: namespace, Name: name}))
	return row
}

func (s *surveyor) inClass(id offline.Identity, host, class string) report.Exposure {
	row := s.row(id, host)
	row.Class = class
	if hosts.Kind(id.Kind).Describe().Exclusive && !s.Rules.Classes.Allows(class) {
		row.Problems = append(row.Problems, "its class is not allowed")
	}
	return row
}

// row fills in what all rows have.
func (s *surveyor) row(id offline.Identity, host string) report.Exposure {
	written, o := s.Objects[id], s.Holder(id)
	row := report.Exposure{Host: host, Object: written.Describe(), Access: report.AccessOpen}
	row.Public = index.Clip(strings.TrimSpace(written.Metadata.Annotations[index.PublicAnnotation]))
	row.Grants = lists.Map(s.Hosts.Domains().Deciding(host), func(g *domains.Grant) string { return g.Name })
	if written.NameFault != "" {
		row.Problems = append(row.Problems, written.NameFault)
	}
	if o == nil {
		return row
	}
	if s.refusals[o] == nil {
		s.refusals[o] = s.Hosts.Refusals(o)
	}
	if refusal := s.refusals[o][host]; refusal != "" {
		row.Problems = append(row.Problems, refusal)
	}
	if s.duplicates[host] == nil {
		clashes := s.Hosts.Everywhere().Duplicates(host, s.finder.Find(host))
		s.duplicates[host] = sets.New(slices.Concat(slices.Collect(maps.Values(clashes))...)...)
	}
	if s.duplicates[host].Has(o) {
		row.Problems = append(row.Problems, "another object holds the host too")
	}
	return row
}

// omitUnplaced names the halves of an include of which only one was read, and the routes whose parents are of no known kind.
func (s *surveyor) omitUnplaced() {
	placed, missing := sets.New[offline.Identity](), sets.New[string]()
	for _, row := range s.Rows {
		id := offline.IdentityOf(row.Object)
		if !placed.Has(id) {
			for _, name := range s.trees[id].Missing {
				missing.Insert(fmt.Sprintf("%s %s/%s", name.Kind, name.Namespace, name.Name))
			}
		}
		placed.Insert(id)
	}
	for _, holder := range s.Hosts.All() {
		if o := s.Objects[identity(holder)]; !placed.Has(o.Identity) && !holder.Kind.Describe().Listens && !isForMesh(o) {
			s.Unplaced = append(s.Unplaced, o)
		}
	}
	if s.Unplaced != nil {
		names := lists.Map(s.Unplaced, func(o *offline.Object) string { return o.Describe().String() })
		s.out.Omit("the hosts of " + lists.Brief(lists.Set(names)) + ", which no root or Gateway that was read leads to")
	}
	if len(missing) > 0 {
		s.out.Omit(lists.Brief(sets.List(missing)) + ", which a root includes, and which was not found or is included too often")
	}
}

// isForMesh reports whether an object that no gateway serves routes requests between Services.
func isForMesh(o *offline.Object) bool {
	type parent struct{ Kind string }
	var spec struct {
		Hosts      []string
		ParentRefs []parent
	}
	o.ReadSpec(&spec)
	return spec.Hosts != nil || slices.Contains(spec.ParentRefs, parent{"Service"})
}

// addAttachedRoutes adds the routes that a listener serves.
func (s *surveyor) addAttachedRoutes() {
	picture := s.Auth.Picture()
	s.aimedAt = map[offline.Identity][]*auth.Policy{}
	for _, p := range picture.Sorted {
		target := offline.Identity{Kind: offline.Kind(p.Spec.TargetRef.Kind), Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}
		s.aimedAt[target] = append(s.aimedAt[target], p)
	}
	for _, e := range picture.Exposures() {
		route := offline.IdentityOf(s.DescribeRoute(e.Route))
		s.attached.Insert(attachment{route, "Gateway " + e.Gateway.ID()}, attachment{route: route})
		s.add(s.attachedRoute(route, e))
	}
}

var accessNames = map[preview.Access]report.Access{
	preview.Open: report.AccessOpen, preview.PartlyOpen: report.AccessPartly, preview.Anonymous: report.AccessAnonymous,
	preview.Unknown: report.AccessUnknown, preview.Checked: report.AccessChecked, preview.Denied: report.AccessDenied,
}

func (s *surveyor) attachedRoute(id offline.Identity, e preview.Exposure) report.Exposure {
	row := s.row(id, e.Host)
	row.Gateway = new(s.Describe(offline.GatewayKind, &e.Gateway.Meta))
	access, shown := e.Access(), e.Judge
	if e.Gateway.Unprotected == "" { // whatever a neighbour's check sends, the route's own policy judges
		shown = cmp.Or(shown, e.Meant)
	}
	// A Gateway's own policy that was not read would cover what seems open.
	unseenFloor := s.Unknown.Has(offline.PolicyKind) && e.Gateway.Namespace != s.Asked() && e.Open
	if unseenFloor || access > preview.Unknown && !s.Vouches(shown) {
		access = preview.Unknown
	}
	row.Access = accessNames[access]
	if shown != nil {
		policy := s.Standing(shown)
		row.Policies = append(row.Policies, report.Judge{Object: policy.Object, Scheme: policy.Scheme, Enforced: policy.Enforced})
		for _, problem := range lists.Without([]string{policy.Caveat, policy.Problem}, func(text string) bool { return text == "" }) {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s: %s", shown.ID(), problem))
		}
	}
	if e.Why != "" && !slices.Contains(row.Problems, e.Why) {
		row.Problems = append(row.Problems, e.Why)
	}
	for _, p := range s.aimedAt[id] {
		if p != shown && p.Problem != nil {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s is not accepted: %s", p.ID(), p.Problem.Message))
		}
	}
	return row
}

// unattachedRoute is a route that no listener is known to serve.
func (s *surveyor) unattachedRoute(id offline.Identity, host string, parent hosts.Parent) report.Exposure {
	row := s.onParent(id, host, parent)
	labelled := s.Objects[offline.Identity{Kind: offline.NamespaceKind, Name: id.Namespace}] != nil
	seesAll := s.HasLive() && !s.Unknown.HasAny(offline.GatewayKind, offline.NamespaceKind)
	switch {
	case !s.Rules.Has(options.Auth):
		row.Access = report.AccessUnknown
	case seesAll || labelled && s.knows(offline.IdentityOf(*row.Gateway)) || s.lacksHost(*row.Gateway, host):
		row.Access, row.Problems = report.AccessNotServed, append(row.Problems, "no listener of "+string(parent)+" admits it")
	default:
		row.Access = report.AccessUnknown
		row.Problems = append(row.Problems, "whether "+string(parent)+" serves it cannot be told from what was read")
		for _, p := range s.aimedAt[id] {
			judge := report.Judge{Object: s.Describe(offline.PolicyKind, &p.Meta), Scheme: offline.DescribeScheme(p)}
			row.Policies = append(row.Policies, judge)
		}
	}
	return row
}

// lacksHost reports whether a parent is known to have no listener for a host, so that no namespace's labels matter.
func (s *surveyor) lacksHost(parent report.Object, host string) bool {
	known := s.Auth.Parents[routing.Ref{Kind: parent.Kind, Namespace: parent.Namespace, Name: parent.Name}]
	return known != nil && !slices.ContainsFunc(known.Listeners, func(l index.Listener) bool { return index.HostsOverlap(l.Host, host) })
}

// knows reports whether the world has a Gateway, or a ListenerSet with its Gateway.
func (s *surveyor) knows(parent offline.Identity) bool {
	if set := s.Holder(parent); set != nil && parent.Kind == index.ListenerSetKind {
		_, namespace, name := set.Parents[0].Split()
		parent = offline.Identity{Kind: offline.GatewayKind, Namespace: namespace, Name: name}
	}
	return s.Objects[parent] != nil
}
