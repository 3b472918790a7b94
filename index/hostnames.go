package index

import "strings"

// AnyHost stands for an absent hostname. Every other host is a name, or "*." and a name: a wildcard
// that spans one label or more.
const AnyHost = "*"

// IsWildcard reports whether a host stands for more than one name.
func IsWildcard(host string) bool { return strings.HasPrefix(host, "*") }

// HostCovers reports whether wide stands for every name that narrow does.
func HostCovers(wide, narrow string) bool {
	return wide == narrow || IsWildcard(wide) && strings.HasSuffix(narrow, wide[1:])
}

// IntersectHosts returns, in no order and with repeats, hosts for the names that both lists stand
// for. Two hosts that overlap always nest, so each is taken from one of the lists.
func IntersectHosts(a, b []string) []string {
	var both []string
	for _, x := range a {
		for _, y := range b {
			if HostCovers(x, y) {
				both = append(both, y)
			} else if HostCovers(y, x) {
				both = append(both, x)
			}
		}
	}
	return both
}

// WiderHosts returns every other host that covers this one, the narrowest first.
func WiderHosts(host string) []string {
	if host == AnyHost {
		return nil
	}
	var wider []string
	for rest := strings.TrimPrefix(host, "*."); ; {
		var more bool
		if _, rest, more = strings.Cut(rest, "."); !more {
			return append(wider, AnyHost)
		}
		wider = append(wider, "*."+rest)
	}
}
