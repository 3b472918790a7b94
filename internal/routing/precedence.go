package routing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Match is a match, with the route that it belongs to.
type Match struct {
	index.RouteMatch
	Route *index.Route
}

// comparePrecedence is positive if Istio tries a before b, and 0 if only their routes' ages decide.
func comparePrecedence(a, b index.RouteMatch) int {
	conditions := func(m index.RouteMatch) *index.MatchConditions { return cmp.Or(m.Conditions, &index.MatchConditions{}) }
	return cmp.Or(
		cmp.Compare(pathRank(a), pathRank(b)),
		cmp.Compare(len(PathOf(a)), len(PathOf(b))),
		cmp.Compare(min(len(a.Method), 1), min(len(b.Method), 1)),
		cmp.Compare(len(conditions(a).Headers), len(conditions(b).Headers)),
		cmp.Compare(conditions(a).QueryParams, conditions(b).QueryParams),
	)
}

func pathRank(m index.RouteMatch) int {
	switch {
	case m.PathType == index.PathExact:
		return 3
	case m.PathType != index.PathPrefix:
		return 1
	case PathOf(m) == "" && m.Method == "" && m.Conditions == nil:
		return 0 // what matches everything goes last, also after regular expressions
	}
	return 2
}

// PathOf returns a prefix without its closing slash, and any other path as it is.
func PathOf(m index.RouteMatch) string {
	if m.PathType == index.PathPrefix {
		return strings.TrimSuffix(m.Path, "/")
	}
	return m.Path
}

// surelyBefore reports whether Istio gives a request that fits both to m. It sorts only the matches of routes of one kind
// that come by the same hostname. Where their ages would decide, either may serve: a route can be created anew.
func (v *VirtualHost) surelyBefore(m, other Match) bool {
	return m.Route.GRPC == other.Route.GRPC && comparePrecedence(m.RouteMatch, other.RouteMatch) > 0 && v.sortedTogether(m.Route, other.Route)
}

func (v *VirtualHost) sortedTogether(a, b *index.Route) bool {
	return slices.Equal(a.Hosts, b.Hosts) || slices.Equal(v.hostnames(a), v.hostnames(b))
}

// hostnames returns those of a route's that may give it the virtual host.
func (v *VirtualHost) hostnames(route *index.Route) []string {
	return lists.Set(lists.Where(route.Hosts, func(host string) bool { return index.HostCovers(host, v.Host) }))
}

// fitsPath is Envoy's match of a normalised path.
func fitsPath(m index.RouteMatch, path string) bool {
	switch m.PathType {
	case index.PathExact:
		return path == m.Path
	case index.PathPrefix:
		return path == PathOf(m) || strings.HasPrefix(path, PathOf(m)+"/")
	}
	fits, _ := regexp.MatchString("^(?:"+m.Path+")$", path) // what does not compile serves nothing
	return fits
}

// fitting returns, oldest first, the matches that a method and a path fit.
func (v *VirtualHost) fitting(method, path string) (matches []Match) {
	for _, route := range v.Routes {
		for _, m := range route.Matches {
			if cmp.Or(m.Method, method) == method && fitsPath(m, path) {
				matches = append(matches, Match{m, route})
			}
		}
	}
	return matches
}

// Serve returns the matches that may get a request with some headers and no query, the likely one first. others
// are those that would get it with more headers or a query.
func (v *VirtualHost) Serve(method, path string, headers map[string]string) (serving, others []Match) {
	fitting := v.fitting(method, path)
	// Among the routes that it sorts together, Istio puts the prefix "/" before regular expressions, and leaves those out.
	catchAlls := lists.Where(fitting, func(m Match) bool { return pathRank(m.RouteMatch) == 0 })
	fitting = lists.Without(fitting, func(m Match) bool {
		hides := func(all Match) bool { return all.Route.GRPC == m.Route.GRPC && v.sortedTogether(all.Route, m.Route) }
		return pathRank(m.RouteMatch) == 1 && slices.ContainsFunc(catchAlls, hides)
	})
	slices.SortStableFunc(fitting, func(a, b Match) int { return comparePrecedence(b.RouteMatch, a.RouteMatch) })
	behind := func(firsts []Match, m Match) bool {
		return slices.ContainsFunc(firsts, func(first Match) bool { return first.Route == m.Route || v.surelyBefore(first, m) })
	}
	for _, m := range fitting {
		switch fits, could := fitsHeaders(m.Conditions, headers); {
		case behind(serving, m):
		case fits:
			serving = append(serving, m)
		case could && !slices.ContainsFunc(others, func(other Match) bool { return other.Route == m.Route }):
			others = append(others, m)
		}
	}
	return serving, others
}

// fitsHeaders reports whether some headers are sure to meet the conditions, and whether they could with more.
func fitsHeaders(c *index.MatchConditions, headers map[string]string) (fits, could bool) {
	if c == nil {
		return true, true
	}
	fits = c.QueryParams == 0
	for name, wanted := range c.Headers {
		value, given := headers[name]
		if given && wanted != "" && value != wanted {
			return false, false
		}
		fits = fits && given && wanted != "" // of a regular expression, only the name is kept
	}
	return fits, true
}
