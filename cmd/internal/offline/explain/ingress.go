package explain

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// candidate is a route of an HTTPProxy or an Ingress that fits a request.
type candidate struct {
	offline.Route
	// rank orders the candidates of one class, the best last: by host, by the kind of match, its length, and its headers.
	rank [4]int
	// asksMore says that it also looks at headers or query parameters.
	asksMore bool
}

func loadClassed(ctx context.Context, l *offline.Loader) {
	if l.World.Rules.Has(options.FQDN) {
		l.LoadOptional(ctx, offline.Kind(hosts.HTTPProxy))
		l.LoadOptional(ctx, offline.Kind(hosts.Ingress))
	}
}

// addClassed adds the HTTPProxies and Ingresses that serve a request. DNS decides whether it goes to one of them or
// to a Gateway, so it may be open whatever the Gateway does.
func (w explainer) addClassed(out *report.Request, host string, headers map[string]string) {
	if !w.Rules.Has(options.FQDN) {
		out.Omit("HTTPProxies and Ingresses, since --features leaves out fqdn")
		return
	}
	served := w.inClasses(host, out.Path, headers, false)
	if len(served)+len(out.Routes) == 0 {
		served = w.inClasses(host, out.Path, headers, true)
	}
	for _, s := range served {
		if s.Conditional {
			out.Others = append(out.Others, s)
		} else {
			out.Routes, out.Verdict, out.Guard = append(out.Routes, s), report.Open, nil
		}
	}
}

// inClasses returns, for each ingress class, the object that serves a request, after those that a header or a query
// would bring in. What is for every host counts only as a last resort.
func (w explainer) inClasses(host, path string, headers map[string]string, lastResort bool) (served []report.Served) {
	byClass := map[string][]candidate{}
	consider := func(route offline.Route, routeHost, class string) {
		c := candidate{Route: route}
		if c.fitsHost(routeHost, host) && c.fitsPath(path) && c.fitsHeaders(headers) && (routeHost == index.AnyHost) == lastResort {
			byClass[class] = append(byClass[class], c)
		}
	}
	for _, o := range slices.SortedFunc(slices.Values(w.Hosts.All()), hosts.OldestFirst) {
		if o.Kind == hosts.HTTPProxy && len(o.Hosts) > 0 && index.HostCovers(o.Hosts[0], host) {
			for _, route := range w.Hosts.Inclusion(o).Routes {
				consider(route, o.Hosts[0], o.Class)
			}
		}
		for _, route := range w.Hosts.IngressRoutes(o) {
			consider(route, route.Host, o.Class)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(byClass)) {
		candidates := byClass[class]
		slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(b.rank[:], a.rank[:]) })
		if sure := slices.IndexFunc(candidates, func(c candidate) bool { return !c.asksMore }); sure >= 0 {
			// Controllers differ on which of two equal matches wins.
			best := candidates[sure].rank
			candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return slices.Compare(c.rank[:], best[:]) < 0 })
		}
		for _, c := range candidates {
			next := report.Served{
				Route: w.DescribeHolder(c.Object), Gateway: report.Object{Kind: "IngressClass", Name: cmp.Or(class, "(unset)")},
				Verdict: report.Open, Conditional: c.asksMore, Reason: "no AuthPolicy can guard its kind, whatever auth of its own it has",
			}
			if !slices.Contains(served, next) {
				served = append(served, next)
			}
		}
	}
	return served
}

// fitsHost lets a wildcard stand for one label.
func (c *candidate) fitsHost(routeHost, host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	c.rank[0] = slices.Index([]string{index.AnyHost, "*." + parent, host}, routeHost)
	return c.rank[0] >= 0
}

// fitsHeaders is true also if that takes more headers, or turns on a kind of condition that we do not read.
func (c *candidate) fitsHeaders(headers map[string]string) bool {
	for _, condition := range c.Conditions {
		c.asksMore = c.asksMore || condition.QueryParameter != nil
		header := condition.Header
		if header == nil {
			continue
		}
		c.rank[3]++
		switch value, given := headers[strings.ToLower(header.Name)]; {
		case given && header.Exact != "" && value != header.Exact:
			return false
		case !given || header.Exact == "" && !header.Present:
			c.asksMore = true
		}
	}
	return true
}

// fitsPath joins the prefixes of an include and of its route, as Contour does.
func (c *candidate) fitsPath(path string) bool {
	var prefix, exact, pattern string
	for _, condition := range c.Conditions {
		if condition.Prefix != "" {
			prefix = strings.TrimSuffix(prefix, "/") + condition.Prefix
		}
		exact, pattern = cmp.Or(condition.Exact, exact), cmp.Or(condition.Regex, pattern)
	}
	head := strings.TrimSuffix(prefix, "/")
	switch {
	case c.Fallback:
		return true
	case exact != "":
		c.rank[1] = 3
		return path == head+exact
	case pattern != "":
		c.rank[1], c.rank[2] = 2, len(head+pattern)
		matches, _ := regexp.MatchString("^"+regexp.QuoteMeta(head)+"(?:"+pattern+")$", path) // an invalid one serves nothing
		return matches
	}
	c.rank[1], c.rank[2] = 1, len(head)
	if c.Segments {
		return strings.HasPrefix(path+"/", head+"/")
	}
	return strings.HasPrefix(path, prefix)
}
