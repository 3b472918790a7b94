package routing

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hostwarden/hostwarden/index"
)

// Match is a match, with the route that it belongs to.
type Match struct {
	index.RouteMatch
	Route *index.Route
}

// AllMatches returns those of every route, oldest first.
func (v *VirtualHost) AllMatches() []Match {
	matches := make([]Match, 0, v.Matches)
	for _, route := range v.Routes {
		for _, m := range route.Matches {
			matches = append(matches, Match{m, route})
		}
	}
	return matches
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

// SurelyBefore reports whether a request that fits both goes to m. Istio has no order between routes of
// two kinds, and its versions differ on routes of one age.
func (m Match) SurelyBefore(other Match) bool {
	order := comparePrecedence(m.RouteMatch, other.RouteMatch)
	older := m.Route.Created != 0 && (other.Route.Created == 0 || m.Route.Created < other.Route.Created)
	return m.Route.GRPC == other.Route.GRPC && (order > 0 || order == 0 && older)
}

// fitsPath is Envoy's match of a normalised path.
func fitsPath(m index.RouteMatch, path string) bool {
	switch m.PathType {
	case index.PathExact:
		return path == m.Path
	case index.PathPrefix:
		return path == PathOf(m) || strings.HasPrefix(path, PathOf(m)+"/")
	}
	fits, _ := regexp.MatchString("^(?:"+m.Path+")$", path) // Istio drops a match that it cannot compile
	return fits
}

// Serve returns the match that likely gets a request without headers or a query. Failing that, it
// returns one that would with the right ones, or nil.
func (v *VirtualHost) Serve(method, path string) *Match {
	var best *Match
	for _, m := range v.AllMatches() {
		switch {
		case cmp.Or(m.Method, method) != method || !fitsPath(m.RouteMatch, path):
		case best == nil, best.Conditions != nil && m.Conditions == nil:
			best = &m
		case (best.Conditions == nil) == (m.Conditions == nil) && comparePrecedence(m.RouteMatch, best.RouteMatch) > 0:
			best = &m
		}
	}
	return best
}
