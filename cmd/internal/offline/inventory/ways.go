package inventory

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/external"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Row is a row of hosts, with the rules behind it.
type Row struct {
	report.Exposure
	// Root is the object that names the host, and nil for a listener.
	Root *offline.Object
	Ways []Way
}

// Way is one rule of a row.
type Way struct {
	*serving.Rule
	// Access is that of the row's policies, with the Guards of others.
	Access report.Access
	Guards []external.Guard
}

// Ways yields those of all rows.
func Ways(rows []*Row) iter.Seq2[*Row, Way] {
	return func(yield func(*Row, Way) bool) {
		for _, row := range rows {
			for _, way := range row.Ways {
				if !yield(row, way) {
					return
				}
			}
		}
	}
}

// maxWays bounds the hosts of all objects, each times its rules.
const maxWays = 1_000_000

func (s *surveyor) tree(id offline.Identity) serving.Tree {
	tree, known := s.trees[id]
	if !known {
		tree = serving.Of(s.World, s.Objects[id])
		s.trees[id] = tree
	}
	return tree
}

// add adds a row, and one for each object that serves a part of its host for it.
func (s *surveyor) add(e report.Exposure) {
	root := s.Objects[offline.IdentityOf(e.Object)]
	tree, place := s.tree(root.Identity), s.placeOf(e, root)
	rows := map[*offline.Object]*Row{root: {Exposure: e, Root: root}}
	for _, o := range tree.Included {
		row := s.row(o.Identity, e.Host)
		row.Class, row.Gateway, row.IncludedBy = e.Class, e.Gateway, &e.Object
		rows[o] = &Row{Exposure: row, Root: root}
	}
	for _, rule := range rulesFor(tree.Rules, e.Host) {
		s.ways++
		if s.ways == maxWays {
			s.out.Fail(e.Object, fmt.Sprintf("with it, the hosts times their rules come to %d; name fewer files at a time", maxWays))
		}
		if s.ways < maxWays {
			rows[rule.Object].Ways = append(rows[rule.Object].Ways, s.way(place, rule, e.Access))
		}
	}
	for o, row := range rows {
		if row.Ways == nil && len(tree.Rules) > 0 { // it only includes others
			row.sumUp([]Way{s.way(place, &serving.Rule{Object: o, TLS: tree.Rules[0].TLS}, e.Access)})
		} else if row.Ways == nil {
			row.Ways = []Way{s.way(place, &serving.Rule{Object: o}, e.Access)}
		}
		row.sumUp(row.Ways)
		s.Rows = append(s.Rows, row)
	}
}

// rulesFor returns the rules for one host. A host that has none of its own, such as an alias, may have any.
func rulesFor(rules []serving.Rule, host string) (found []*serving.Rule) {
	hasOwn := slices.ContainsFunc(rules, func(rule serving.Rule) bool { return rule.Host == host })
	for i, rule := range rules {
		if !hasOwn || rule.Host == host || rule.Type == serving.Fallback {
			found = append(found, &rules[i])
		}
	}
	return found
}

func (s *surveyor) way(place external.Place, rule *serving.Rule, ours report.Access) Way {
	place.Rule = *rule
	way := Way{Rule: rule, Access: ours, Guards: s.external.Guards(place)}
	switch whole := func(g external.Guard) bool { return !g.Partly }; {
	case !ours.MayBeOpen() || way.Guards == nil:
	case slices.ContainsFunc(way.Guards, whole):
		way.Access = report.AccessExternal
	case ours != report.AccessUnknown:
		way.Access = report.AccessPartly
	}
	return way
}

// sumUp gives a row the access of its weakest way. A redirect has nothing to guard.
func (row *Row) sumUp(ways []Way) {
	for _, way := range ways {
		for _, guard := range way.Guards {
			if login := (report.External{Object: guard.Object.Describe(), By: guard.By}); !slices.Contains(row.External, login) {
				row.External = append(row.External, login)
			}
		}
	}
	passing := lists.Without(ways, func(way Way) bool { return way.Answers })
	switch same := func(way Way) bool { return way.Access == passing[0].Access }; {
	case len(ways) == 0:
	case passing == nil:
		row.Redirects = true
	case lists.All(passing, same):
		row.Access = passing[0].Access
	case row.Access != report.AccessUnknown:
		row.Access = report.AccessPartly
	}
}

// placeOf returns where a row's rules are served.
func (s *surveyor) placeOf(e report.Exposure, root *offline.Object) external.Place {
	place := external.Place{Host: e.Host, Root: root}
	class := offline.Identity{Kind: offline.IngressClassKind, Name: e.Class}
	var gateway struct {
		GatewayClassName string
		Listeners        []struct{ Name, Hostname string }
	}
	if e.Gateway != nil {
		place.Gateway = offline.IdentityOf(*e.Gateway)
		if o := s.Objects[place.Gateway]; o != nil {
			o.ReadSpec(&gateway)
		}
		class = offline.Identity{Kind: index.GatewayClassKind, Name: gateway.GatewayClassName}
	}
	var spec struct{ Controller, ControllerName string }
	if o := s.Objects[class]; o != nil {
		o.ReadSpec(&spec)
	}
	place.Controller = cmp.Or(spec.Controller, spec.ControllerName, class.Name)
	sections := Sections(root, e.Gateway)
	for _, l := range gateway.Listeners {
		named := func(section Section) bool { return cmp.Or(section.SectionName, l.Name) == l.Name }
		if slices.ContainsFunc(sections, named) && index.HostsOverlap(cmp.Or(l.Hostname, index.AnyHost), e.Host) {
			place.Listeners = append(place.Listeners, l.Name)
		}
	}
	return place
}

// Section is a route's reference to some listeners.
type Section struct {
	Kind, Name, SectionName string
	Port                    int
}

// Sections returns the references of a route that may lead to a Gateway, which is nil in a class.
func Sections(route *offline.Object, gateway *report.Object) []Section {
	if gateway == nil {
		return nil
	}
	var spec struct{ ParentRefs []Section }
	route.ReadSpec(&spec)
	return lists.Where(spec.ParentRefs, func(s Section) bool { return s.Name == gateway.Name || s.Kind == index.ListenerSetKind })
}
