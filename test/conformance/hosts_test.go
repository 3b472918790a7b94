package conformance

import (
	"slices"
	"testing"
)

// reference is how a report names an object.
type reference struct{ Kind, Namespace, Name string }

func (r reference) id() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// row is what `hosts` says of one host of a route on a Gateway.
type row struct {
	Host, Access    string
	Gateway, Object reference
	Policies        []struct{ Object reference }

	compared bool
}

type rowID struct{ gateway, route, host string }

func (tr *trial) readHosts(t *testing.T) {
	var report struct{ Hosts []*row }
	hostwarden(t, tr.stored, &report, append([]string{"hosts", "-f", "-"}, tr.flags...)...)
	tr.rows = map[rowID]*row{}
	for _, r := range report.Hosts {
		tr.rows[rowID{r.Gateway.id(), r.Object.id(), r.Host}] = r
		if r.Access == "anonymous" && !slices.ContainsFunc(r.Policies, func(p struct{ Object reference }) bool {
			return tr.objects[p.Object.id()].isAnonymous()
		}) {
			tr.fault("hosts calls anonymous what needs a key", "%+v", *r)
		}
	}
}

// checkRow compares `hosts` with Istio. A row shows the weakest of its requests, so none may be weaker.
func (tr *trial) checkRow(v visit) {
	r := tr.rows[rowID{v.gateway.id(), v.served.id(), v.domain}]
	if r == nil {
		if v.outcome != denied {
			tr.fault("hosts leaves out what is served", "%s, by the virtual host %s", v, v.domain)
		}
		return
	}
	if !r.compared {
		r.compared = true
		tr.counts["rows compared"]++
	}
	report := func(kind string) { tr.fault(kind, "%s, and hosts says %+v", v, *r) }
	truthful := []string{"open", "partly-open"}
	switch {
	case v.outcome == open:
	case v.judge == nil:
		return
	case v.judge.isAnonymous():
		truthful = append(truthful, "anonymous")
	default:
		truthful = append(truthful, "anonymous", "checked")
	}
	switch {
	case !slices.Contains(truthful, r.Access):
		report("hosts calls a route better protected than it is")
	case v.judge == nil || v.strayed() || !v.isPlain() || tr.hasNarrowerRow(v):
	case r.Access == "open":
		report("hosts calls wholly open what a policy judges")
	case tr.isPublic(v):
		// Any neighbour may judge it, and the row does not list them all.
	case !slices.ContainsFunc(r.Policies, func(p struct{ Object reference }) bool { return p.Object.id() == v.outcome }):
		report("hosts leaves out a judge")
	}
}

// hasNarrowerRow reports whether another row than the wildcard's speaks for the request's host.
func (tr *trial) hasNarrowerRow(v visit) bool {
	for id := range tr.rows {
		if id.gateway == v.gateway.id() && id.host != v.domain && matchesStar(v.domain, id.host) && matchesStar(id.host, v.plainHost()) {
			return true
		}
	}
	return false
}
