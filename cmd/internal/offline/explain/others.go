package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// candidate is a rule that fits a request.
type candidate struct {
	*inventory.Row
	way inventory.Way
	// width is 0 for a rule that names the very host, and grows with each wider wildcard.
	width int
	// asksMore says that it also looks at something that the request does not give.
	asksMore bool
}

func (c candidate) compare(other candidate) int {
	return cmp.Or(c.width-other.width, c.way.Compare(other.way.Rule))
}

// addOthers adds what the auth job does not know: other people's auth, and whatever else serves the request.
func (w explainer) addOthers(out *report.Request, host string, headers map[string]string) {
	byVia, covering := map[string][]candidate{}, index.HostAndWider(host)
	named := len(out.Routes) > 0
	for row, way := range inventory.Ways(inventory.Survey(w.World, &out.Header).Rows) {
		c := candidate{Row: row, way: way, width: slices.Index(covering, row.Host)}
		// In a class, a wildcard stands for one label.
		tooWide := row.Gateway == nil && c.width > 1 && row.Host != index.AnyHost
		if c.width < 0 || tooWide || way.Access == report.AccessNotServed || !way.HasPath(out.Path) || !c.fits(out.Method, headers) {
			continue
		}
		byVia[row.Via()] = append(byVia[row.Via()], c)
		named = named || row.Host != index.AnyHost
	}
	traced := sets.New(lists.Map(out.Routes, func(s report.Served) string { return s.Gateway.String() })...)
	for _, via := range slices.Sorted(maps.Keys(byVia)) {
		for _, c := range best(byVia[via]) {
			switch served := c.served(); {
			case traced.Has(via) && c.IsRoute():
				c.amend(out.Routes)
			case c.IsRoute() && c.Access != report.AccessUnknown && c.Access != report.AccessExternal:
			case c.Host == index.AnyHost && named: // what is for every host is a last resort
			case c.asksMore && !slices.Contains(out.Others, served):
				out.Others = append(out.Others, served)
			case !c.asksMore && !slices.Contains(out.Routes, served):
				out.Routes = append(out.Routes, served)
			}
		}
	}
}

// best returns the candidates that serve the request, after those that a header or a query would bring in. Controllers
// differ on which of two equal matches wins.
func best(candidates []candidate) []candidate {
	slices.SortStableFunc(candidates, candidate.compare)
	sure := slices.IndexFunc(candidates, func(c candidate) bool { return !c.asksMore })
	return lists.Where(candidates, func(c candidate) bool { return sure < 0 || c.compare(candidates[sure]) <= 0 })
}

// fits is true also if that takes more headers, or turns on a kind of condition that we do not read.
func (c *candidate) fits(method string, headers map[string]string) bool {
	given := map[string]string{serving.MethodIs: method}
	for name, value := range headers {
		given[serving.Header(name)] = value
	}
	for _, condition := range c.way.Conditions {
		name, wanted, hasValue := strings.Cut(condition, "=")
		value, isGiven := given[name]
		if isGiven && hasValue && value != wanted {
			return false
		}
		c.asksMore = c.asksMore || !isGiven
	}
	return true
}

func (c candidate) served() report.Served {
	served := report.Served{
		Route: c.Object, Gateway: *cmp.Or(c.Gateway, &report.Object{Kind: "IngressClass", Name: cmp.Or(c.Class, "(unset)")}),
		Verdict: report.Open, Conditional: c.asksMore, Reason: "no AuthPolicy can guard its kind, and no other login is known",
	}
	switch {
	case c.way.Access == report.AccessExternal:
		served.Verdict, served.Reason = report.Elsewhere, "by the "+c.way.Guards[0].By+" of "+c.way.Guards[0].Object.Describe().String()
	case c.way.Access == report.AccessUnknown:
		served.Verdict, served.Reason = report.Unknown, "its Gateway or its policies are not known"
	case c.way.Guards != nil:
		served.Verdict, served.Reason = report.Unknown, c.way.Guards[0].Object.Describe().String()+" asks only some requests for a login"
	}
	return served
}

// amend gives other people's auth to a route that no policy of ours checks.
func (c candidate) amend(routes []report.Served) {
	for i, s := range routes {
		if s.Route == c.Object && s.Gateway == *c.Gateway && s.Verdict == report.Open && c.way.Guards != nil {
			routes[i] = c.served()
		}
	}
}
