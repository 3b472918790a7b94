package index

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// contourDefaultClass is what a Contour with no class flag serves, together with the unset class.
const contourDefaultClass = "contour"

// Classes says which ingress classes are allowed, and which of them compete for hosts.
type Classes struct {
	// groups maps an allowed class to the name of its group, such as "a+b".
	groups map[string]string
	// unset is the class that an HTTPProxy without one is taken to have; empty if that is refused.
	unset       string
	clusterWide bool
}

// ParseClasses reads a list such as "a,b+c": two Contours, of which the second serves b and c.
func ParseClasses(list string) (Classes, error) {
	c := Classes{groups: map[string]string{}}
	if strings.TrimSpace(list) == "" {
		return c, errors.New("name at least one class")
	}
	for group := range strings.SplitSeq(list, ",") {
		members := strings.Split(group, "+")
		for i := range members {
			members[i] = strings.TrimSpace(members[i])
		}
		slices.Sort(members)
		for _, class := range members {
			switch {
			case class == "":
				return c, fmt.Errorf("%q holds an empty class name", list)
			case strings.ContainsFunc(class, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
				return c, fmt.Errorf("class %q holds white space or a control character; separate classes with , or +", class)
			case c.groups[class] != "":
				return c, fmt.Errorf("class %q is named twice", class)
			}
			c.groups[class] = strings.Join(members, "+")
		}
	}
	return c, nil
}

// WithDefault returns the classes with the unset class allowed, and counted as the given one.
func (c Classes) WithDefault(class string) (Classes, error) {
	if class != "" && c.groups[class] == "" {
		return c, fmt.Errorf("%q is not one of the ingress classes (%s)", class, strings.Join(c.Names(), ", "))
	}
	c.unset = class
	return c, nil
}

// ClusterWide returns the classes with every host unique across all of them.
func (c Classes) ClusterWide() Classes {
	c.clusterWide = true
	return c
}

// Names returns the allowed classes, sorted.
func (c Classes) Names() []string { return slices.Sorted(maps.Keys(c.groups)) }

// Allows reports whether an HTTPProxy may have the class.
func (c Classes) Allows(class string) bool {
	return c.groups[class] != "" || class == "" && c.unset != ""
}

// Key is what two HTTPProxies may not share. The zero Key is that of one without a virtual host.
type Key struct {
	// Group names the classes that one Contour serves; it is empty when hosts are unique cluster-wide.
	Group string
	FQDN  string
}

// Key returns the key of a lower-cased FQDN in a class. A class that is not allowed is a group of
// its own, because objects from before hostwarden may have any class.
func (c Classes) Key(class, fqdn string) Key {
	if fqdn == "" || c.clusterWide {
		return Key{FQDN: fqdn}
	}
	if class == "" {
		class = c.unset
	}
	if class == "" {
		// New ones are refused, but a Contour with no class flag serves those that exist.
		class = contourDefaultClass
	}
	if group := c.groups[class]; group != "" {
		return Key{Group: group, FQDN: fqdn}
	}
	return Key{Group: class, FQDN: fqdn}
}

// KeyOf returns the key of an HTTPProxy; nil has the zero Key.
func (c Classes) KeyOf(p *Proxy) Key {
	if p == nil {
		return Key{}
	}
	return c.Key(p.Class, p.FQDN)
}

// Rivals returns those candidates, oldest first, that have the key of p under another name.
func (c Classes) Rivals(p *Proxy, candidates []*Proxy) []*Proxy {
	key := c.KeyOf(p)
	if key == (Key{}) {
		return nil
	}
	var rivals []*Proxy
	for _, other := range candidates {
		if !other.SameName(&p.Meta) && c.KeyOf(other) == key {
			rivals = append(rivals, other)
		}
	}
	slices.SortFunc(rivals, func(a, b *Proxy) int { return a.CompareAge(&b.Meta) })
	return rivals
}

// String names the key as messages do.
func (k Key) String() string {
	if k.Group == "" {
		return fmt.Sprintf("host %q", k.FQDN)
	}
	return fmt.Sprintf("host %q in class %q", k.FQDN, k.Group)
}

// SharedWith describes a duplicate that is already stored, for warnings and Events.
func (k Key) SharedWith(rivals []*Proxy) string {
	const named = 3
	var ids []string
	for _, rival := range rivals[:min(len(rivals), named)] {
		ids = append(ids, rival.ID())
	}
	if more := len(rivals) - named; more > 0 {
		ids = append(ids, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s is also held by HTTPProxy %s; remove it from all but one", k, strings.Join(ids, ", "))
}
