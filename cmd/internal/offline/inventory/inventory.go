// Package inventory owns the command hosts.
package inventory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// Filter says which rows an inventory keeps. The zero value keeps all.
type Filter struct {
	Namespace string
	// Open keeps what a request without a credential may reach.
	Open bool
}

// surveyor makes the rows of an inventory.
type surveyor struct {
	*offline.World
	// unseen has the kinds of which some objects may exist and were not read, and namespace is the one
	// in which they were all the same.
	unseen    map[offline.Kind]bool
	namespace string
	live      bool
	policies
	// duplicates has, for each host that was asked about, the objects that clash on it.
	duplicates map[string]map[*hosts.Object]bool
}

// Run lists every host with what serves it, whose it is, and what guards it.
func Run(ctx context.Context, src offline.Source, filter Filter) *report.Inventory {
	out := &report.Inventory{Header: report.Header{Command: "hosts"}}
	s := surveyor{unseen: map[offline.Kind]bool{}, live: src.Cluster != nil, duplicates: map[string]map[*hosts.Object]bool{}}
	s.World = src.Picture(&out.Header, func(l *offline.Loader) { s.load(ctx, l) })
	if !s.live {
		s.AddUnenforcedHolders(src)
	}
	for _, job := range []options.Feature{options.FQDN, options.Auth} {
		if !src.Rules.Has(job) {
			out.Omit("the " + string(job) + " job, which --features leaves out")
		}
	}
	// A file that cannot be read may hold the very policy.
	if !src.Rules.Has(options.Auth) || !s.live && len(out.Errors) > 0 {
		s.unseen[offline.PolicyKind] = true
	}
	unenforced := false
	for _, row := range s.rows() {
		if filter.Namespace != "" && row.Object.Namespace != filter.Namespace {
			continue
		}
		unenforced = unenforced || slices.ContainsFunc(row.Policies, func(j report.Judge) bool { return j.Enforced != nil && !*j.Enforced })
		if !filter.Open || row.Access.MayBeOpen() {
			out.Hosts = append(out.Hosts, row)
		}
	}
	if unenforced {
		out.Omit("whether the policies that are not reported as enforced protect their routes; see hostwarden audit")
	}
	out.Sort()
	return out
}

func (s *surveyor) load(ctx context.Context, l *offline.Loader) {
	l.AsAllowed(func() {
		// First, since it makes the fqdn job a reader of the routes, which are listed only once.
		if l.World.Rules.Has(options.FQDN) {
			l.LoadHosts(ctx)
		}
		if l.World.Rules.Has(options.Auth) && !l.LoadAuth(ctx, true) {
			s.unseen[offline.PolicyKind], s.unseen[offline.GatewayKind] = true, true
		} else {
			s.namespace = l.Namespace
		}
	})
	maps.Copy(s.unseen, l.Partial)
}

// rows takes what the Gateways serve from the auth job, which knows their listeners, and the rest from the fqdn job.
func (s *surveyor) rows() []report.Exposure {
	rows, attached := s.attachedRoutes()
	for _, o := range s.Hosts.All() {
		id := offline.Identity{Kind: offline.Kind(o.Kind), Namespace: o.Namespace, Name: o.Name}
		names := o.Hosts
		if len(names) == 0 && o.Kind != hosts.HTTPProxy { // an HTTPProxy without a host is part of another
			names = []string{index.AnyHost}
		}
		for _, host := range names {
			if o.Kind == hosts.HTTPProxy || o.Kind == hosts.Ingress {
				rows = append(rows, s.inClass(o, host))
			}
			for _, parent := range o.Parents {
				// What attaches through a ListenerSet is listed under the set's Gateway.
				if !attached[attachment{id, parent}] && (strings.HasPrefix(parent, "Gateway ") || !attached[attachment{route: id}]) {
					rows = append(rows, s.otherRoute(id, o, host, parent))
				}
			}
		}
	}
	return rows
}

// row fills in what all rows have. o is nil if the fqdn job does not know the object.
func (s *surveyor) row(obj report.Object, o *hosts.Object, host string) report.Exposure {
	row := report.Exposure{Host: host, Object: obj, Access: report.AccessOpen}
	for _, grant := range s.Hosts.Domains().Deciding(host) {
		row.Grants = append(row.Grants, grant.Name)
	}
	if o == nil || !o.HasHost(host) {
		return row
	}
	if refusal := s.Hosts.Refusal(o.Namespace, host); refusal != "" {
		row.Problems = append(row.Problems, refusal)
	}
	if s.isDuplicate(o, host) {
		row.Problems = append(row.Problems, "another object holds the host too")
	}
	return row
}

func (s *surveyor) isDuplicate(o *hosts.Object, host string) bool {
	if s.duplicates[host] == nil {
		s.duplicates[host] = map[*hosts.Object]bool{}
		for _, holders := range s.Hosts.Competition().Duplicates(host, s.Hosts.Named(host, hosts.Kinds())) {
			for _, holder := range holders {
				s.duplicates[host][holder] = true
			}
		}
	}
	return s.duplicates[host][o]
}

func (s *surveyor) inClass(o *hosts.Object, host string) report.Exposure {
	row := s.row(s.DescribeHolder(o), o, host)
	if row.Class = o.Class; o.Kind == hosts.HTTPProxy && !s.Rules.Classes.Allows(o.Class) {
		row.Problems = append(row.Problems, "its class is not allowed")
	}
	return row
}

// hasNamespace reports whether the labels by which a listener may select a namespace are known.
func (s *surveyor) hasNamespace(name string) bool {
	_, known := s.Hosts.Namespace(name)
	return known
}
