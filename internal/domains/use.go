package domains

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/index"
)

// EveryPath ends a path that takes all that begins with it. Any other is a prefix of whole segments, and gives way to a
// longer one. Alone, it stands for the whole host.
const EveryPath = "*"

// Need says when a Use needs a grant.
type Need int

const (
	// Always is for a host that an object asks for.
	Always Need = iota
	// IfGranted is for a listener's wildcard, which needs a grant only if one lies over it.
	IfGranted
	// IfGrantedByName is for a generated host, which needs a grant only if one is for that very host.
	IfGrantedByName
	// IfSplitByPath is for new paths on a host that the object has already.
	IfSplitByPath
)

// Use is what an object does with one host.
type Use struct {
	Host  string
	Paths []string
	Need  Need
	// Reason says how the object comes by a host or by paths that it does not name, and opens a refusal.
	Reason string
}

// Refusal says why a namespace may not make a use, with the way out, or returns "".
func (r Rules) Refusal(use Use, ns *index.Namespace) string {
	grants := r.Deciding(use.Host)
	if !use.needs(grants) {
		return ""
	}
	message := r.Check(use.Host, ns).Message
	if message == "" && splitByPath(grants) {
		message = pathRefusal(use, ns, grants)
	}
	if message != "" && use.Reason != "" {
		return use.Reason + ": " + message
	}
	return message
}

func (u Use) needs(grants []*Grant) bool {
	switch u.Need {
	case IfGranted:
		return len(grants) > 0
	case IfGrantedByName:
		return len(grants) > 0 && grants[0].Domain == u.Host
	case IfSplitByPath:
		return splitByPath(grants)
	}
	return true
}

func splitByPath(grants []*Grant) bool {
	return slices.ContainsFunc(grants, func(g *Grant) bool { return g.Paths != nil })
}

// pathRefusal lets the longest granted prefix over each path decide. Grants of one prefix add up.
func pathRefusal(use Use, ns *index.Namespace, grants []*Grant) string {
	granter, own := map[string]*Grant{}, sets.New[string]()
	for _, g := range grants {
		prefixes := g.Paths
		if prefixes == nil {
			prefixes = []string{"/"}
		}
		for _, prefix := range prefixes {
			granter[prefix] = cmp.Or(granter[prefix], g)
		}
		if g.gives(normalize(use.Host), ns) {
			own.Insert(prefixes...)
		}
	}
	others := sets.List(sets.KeySet(granter).Difference(own))
	const bySegments = "name the host in an Ingress or a route, and match exact paths or whole segments there"
	has := func() string { return fmt.Sprintf("namespace %q has %s", ns.Name, strings.Join(sets.List(own), ", ")) }
	for _, path := range use.Paths {
		prefix := longestPrefix(path, granter)
		start, takesAll := strings.CutSuffix(path, EveryPath)
		next, _ := slices.BinarySearch(others, start)
		takesOthers := takesAll && next < len(others) && strings.HasPrefix(others[next], start)
		switch {
		case own.Has(prefix) && !takesOthers:
		case path == EveryPath:
			return fmt.Sprintf("host %q is granted path by path, and this needs all of it, but %s; %s", use.Host, has(), bySegments)
		case takesAll:
			return fmt.Sprintf("it would take every path of host %q that begins with %q, but %s; %s", use.Host, start, has(), bySegments)
		case granter[prefix] == nil:
			return fmt.Sprintf("path %q of host %q is granted to nobody, and %s; match only there, or ask for a DomainGrant with that path",
				path, use.Host, has())
		default:
			return fmt.Sprintf("path %q of host %q is under %q of DomainGrant %s, and %s; "+
				"match only there, or ask to be added to that grant",
				path, use.Host, prefix, granter[prefix].Name, has())
		}
	}
	return ""
}

// longestPrefix goes by whole segments, and returns "/" if no longer prefix is granted.
func longestPrefix(path string, granter map[string]*Grant) string {
	for rest := path; rest != ""; rest = rest[:max(strings.LastIndexByte(rest, '/'), 0)] {
		if granter[rest] != nil {
			return rest
		}
	}
	return "/"
}

// GrantedTo returns those uses of which some part is granted to a namespace that counts. all are the namespaces
// that a selector may select.
func (r Rules) GrantedTo(uses []Use, all []*index.Namespace, counts func(namespace string) bool) []Use {
	members := map[*Grant]sets.Set[string]{}
	givesAway := func(g *Grant, host string) bool {
		if members[g] == nil {
			members[g] = g.members(all, counts)
		}
		below, isBelow := strings.CutSuffix(normalize(host), "."+g.Domain)
		if g.PerNamespace && isBelow {
			return members[g].Has(below[strings.LastIndexByte(below, '.')+1:])
		}
		return len(members[g]) > 0 && (!g.PerNamespace || index.IsWildcard(host))
	}
	return slices.DeleteFunc(slices.Clone(uses), func(use Use) bool {
		grants := r.Deciding(use.Host)
		for below := range r.reached(use.Host) {
			grants = append(grants, below...)
		}
		return !slices.ContainsFunc(grants, func(g *Grant) bool { return givesAway(g, use.Host) })
	})
}

func (g *Grant) members(all []*index.Namespace, counts func(namespace string) bool) sets.Set[string] {
	members := sets.New(g.Namespaces...)
	for _, ns := range all {
		if g.includes(ns) {
			members.Insert(ns.Name)
		}
	}
	maps.DeleteFunc(members, func(name string, _ sets.Empty) bool { return !counts(name) })
	return members
}
