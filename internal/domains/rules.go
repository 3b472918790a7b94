package domains

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// levels spreads the grants below a domain over that many index values: half of them have the first,
// a quarter the second, and so on. A wildcard needs only one such grant to name, and the highest level
// in use holds one or two, however many there are.
const levels = 16

func belowKey(domain string, level int) string { return strconv.Itoa(level) + "<" + domain }

func exactKey(name string) string { return "=" + name }

// Keys is the index function for grants.
func Keys(g *Grant) []string {
	level := min(bits.TrailingZeros32(crc32.ChecksumIEEE([]byte(g.Name))), levels-1)
	keys := []string{g.Domain}
	if g.Exact {
		keys[0] = exactKey(g.Domain)
	}
	for domain := range domainsOver(g.Domain) {
		if domain != g.Domain {
			keys = append(keys, belowKey(domain, level))
		}
	}
	return keys
}

// domainsOver yields a name and every domain that it lies under, the longest first and "" last.
func domainsOver(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := name; yield(rest) && rest != ""; {
			_, rest, _ = strings.Cut(rest, ".")
		}
	}
}

// Rules says which namespace may use which host. The zero value knows no grant, and allows all.
type Rules struct {
	// Find returns the grants that have a value among their Keys.
	Find func(key string) []*Grant
	// DenyUngranted refuses a host that has no grant over it.
	DenyUngranted bool
}

// Decision is the answer for one host and one namespace.
type Decision struct {
	Allowed bool
	// Shared says that the namespace may split the host with others.
	Shared bool
	// Message is the refusal, with the way out. It is empty if the host is allowed.
	Message string
}

func (r Rules) find(key string) []*Grant {
	if r.Find == nil {
		return nil
	}
	return r.Find(key)
}

// Deciding returns, sorted by name, the grants for a host alone, or else those of the longest granted domain over it.
func (r Rules) Deciding(host string) []*Grant {
	if grants := r.find(exactKey(normalize(host))); len(grants) > 0 && !index.IsWildcard(host) {
		return slices.SortedFunc(slices.Values(grants), byName)
	}
	for domain := range domainsOver(normalize(host)) {
		if grants := r.find(domain); len(grants) > 0 {
			return slices.SortedFunc(slices.Values(grants), byName)
		}
	}
	return nil
}

func byName(a, b *Grant) int { return cmp.Compare(a.Name, b.Name) }

// NeedsLabels reports whether Check looks at more of a namespace than its name.
func (r Rules) NeedsLabels(host string) bool {
	return slices.ContainsFunc(r.Deciding(host), func(g *Grant) bool { return g.Selector != nil && !g.Selector.Empty() })
}

// Check decides whether a namespace may use some path of a host, which may be a wildcard or index.AnyHost.
func (r Rules) Check(host string, ns *index.Namespace) Decision {
	name, grants := normalize(host), r.Deciding(host)
	if len(grants) == 0 {
		return r.checkUngranted(host, ns)
	}
	giving := lists.Where(grants, func(g *Grant) bool { return g.gives(name, ns) })
	if giving == nil {
		return Decision{Message: refusal(host, ns, grants)}
	}
	return Decision{Allowed: true, Shared: splitByPath(grants) || slices.ContainsFunc(giving, func(g *Grant) bool { return g.Shared })}
}

// reached yields, a level at a time from the highest, the grants whose domains a wildcard reaches into.
func (r Rules) reached(host string) iter.Seq[[]*Grant] {
	covered := func(g *Grant) bool { return index.HostCovers(host, g.Domain) }
	return func(yield func([]*Grant) bool) {
		for level := levels - 1; level >= 0 && index.IsWildcard(host); level-- {
			if below := lists.Where(r.find(belowKey(normalize(host), level)), covered); below != nil && !yield(below) {
				return
			}
		}
	}
}

func (r Rules) checkUngranted(host string, ns *index.Namespace) Decision {
	for below := range r.reached(host) {
		g := slices.MinFunc(below, byName)
		return Decision{Message: fmt.Sprintf(
			"host %q reaches into domain %q of DomainGrant %s; name the hosts one by one, "+
				"or ask for a DomainGrant that gives namespace %q all of the wildcard",
			host, g.Domain, g.Name, ns.Name)}
	}
	if r.DenyUngranted {
		return Decision{Message: fmt.Sprintf(
			"host %q is in no granted domain, and this cluster allows no other; choose another host, "+
				"or ask for a DomainGrant that gives it to namespace %q", host, ns.Name)}
	}
	return Decision{Allowed: true}
}

// refusal picks the grant whose way out is the most use to the namespace.
func refusal(host string, ns *index.Namespace, grants []*Grant) string {
	for _, g := range grants {
		if own := ns.Name + "." + g.Domain; g.PerNamespace && g.gives(own, ns) {
			return fmt.Sprintf(
				"host %q is in domain %q, of which DomainGrant %s gives namespace %q only %q; choose that host or one below it",
				host, g.Domain, g.Name, ns.Name, own)
		}
	}
	for _, g := range grants {
		if g.Problem != "" {
			return fmt.Sprintf("host %q is closed by DomainGrant %s, which is invalid: %s; ask for that grant to be corrected",
				host, g.Name, g.Problem)
		}
	}
	g := grants[0]
	return fmt.Sprintf(
		"host %q is in domain %q, which DomainGrant %s does not give to namespace %q; "+
			"choose another host, or ask to be added to that grant",
		host, g.Domain, g.Name, ns.Name)
}
