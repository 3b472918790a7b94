package index

import (
	"slices"
	"strings"
)

// AnyHost stands for an absent hostname. Every other host is a name, or "*." and a name: a wildcard
// that spans one label or more.
const AnyHost = "*"

// IsWildcard reports whether a host stands for more than one name.
func IsWildcard(host string) bool { return strings.HasPrefix(host, "*") }

// HostCovers reports whether wide stands for every name that narrow does.
func HostCovers(wide, narrow string) bool {
	return wide == narrow || IsWildcard(wide) && strings.HasSuffix(narrow, wide[1:])
}

// WiderHosts returns every other host that covers this one, the narrowest first.
func WiderHosts(host string) []string {
	if host == AnyHost {
		return nil
	}
	var wider []string
	for rest := strings.TrimPrefix(host, "*."); ; {
		var more bool
		_, rest, more = strings.Cut(rest, ".")
		if !more {
			return append(wider, AnyHost)
		}
		wider = append(wider, "*."+rest)
	}
}

// HostAndWider returns the hosts that cover a host, itself first.
func HostAndWider(host string) []string { return append([]string{host}, WiderHosts(host)...) }

// HostsOverlap reports whether two hosts stand for a common name.
func HostsOverlap(a, b string) bool { return HostCovers(a, b) || HostCovers(b, a) }

// NarrowerHost returns the more specific of two hosts that overlap.
func NarrowerHost(a, b string) string {
	if HostCovers(a, b) {
		return b
	}
	return a
}

// Hosts is a sorted set of hosts.
type Hosts []string

// HostsOf returns the union of some lists.
func HostsOf(lists ...[]string) Hosts {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Has reports whether the set has the very host.
func (h Hosts) Has(host string) bool {
	_, found := slices.BinarySearch(h, host)
	return found
}

// Narrowest returns the most specific member that covers a host, or "".
func (h Hosts) Narrowest(host string) string {
	if h.Has(host) {
		return host
	}
	for rest := strings.TrimPrefix(host, "*."); rest != ""; rest = rest[1:] {
		if rest[0] != '.' {
			continue
		}
		if i, found := slices.BinarySearchFunc(h, rest, compareToWildcard); found {
			return h[i]
		}
	}
	if h.Has(AnyHost) {
		return AnyHost
	}
	return ""
}

// compareToWildcard compares a host with "*" and a suffix, which it spares us to join.
func compareToWildcard(host, suffix string) int {
	if !IsWildcard(host) {
		return strings.Compare(host, AnyHost)
	}
	return strings.Compare(host[1:], suffix)
}

// Covers reports whether some member stands for every name that a host does.
func (h Hosts) Covers(host string) bool { return h.Narrowest(host) != "" }

// Overlaps reports whether some member has a name in common with a host.
func (h Hosts) Overlaps(host string) bool {
	return h.Covers(host) || IsWildcard(host) && slices.ContainsFunc(h, func(member string) bool { return HostCovers(host, member) })
}
