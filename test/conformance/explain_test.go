package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// checkExplain compares `explain request` with Istio on some plain requests. A URL names no Gateway, no
// header, and no port for certain, since a Service may map one to another. So those requests count whose
// outcome depends on none of these.
func (tr *trial) checkExplain(t *testing.T) {
	random := rand.New(rand.NewPCG(uint64(len(tr.stored.String())), 0))
	hosts := tr.stored.hosts()
	for asked, tries := 0, 0; asked < 6 && tries < 200; tries++ {
		host := hosts[random.IntN(len(hosts))]
		r := request{port: 80, sni: host, method: "GET", host: host, path: paths[random.IntN(len(paths))]}
		outcomes := tr.outcomesAnywhere(r)
		// Most requests are served by nothing, so only the first such is asked about.
		if len(outcomes) > 1 || outcomes == nil && asked > 0 || strings.Contains(r.path, "[") {
			continue
		}
		asked++
		tr.counts["explained"]++
		var report struct {
			Verdict string
			Guard   struct {
				Object struct{ Namespace, Name string }
			}
		}
		hostwarden(t, tr.stored, &report, append([]string{"explain", "request", r.method, "http://" + r.host + r.path, "-f", "-"}, tr.flags...)...)
		said := report.Verdict
		if said == "checked" {
			said = fmt.Sprint("AuthPolicy ", report.Guard.Object.Namespace, "/", report.Guard.Object.Name)
		}
		switch {
		case tr.meetsWhatIsDropped(r):
			// explain goes by the routes as they are written. It must still not call protected what Istio leaves open.
			if slices.Contains(outcomes, open) && tr.servedAsIs(r) && said != open {
				tr.fault("explain calls protected what is open", "%s is open, and explain says %s", r, said)
			}
		case outcomes != nil && !tr.servedAsIs(r):
			// explain may or may not count another port or a header.
		case outcomes == nil && said == open:
			tr.fault("explain calls a request open that nothing serves", "%s", r)
		case outcomes == nil:
		case outcomes[0] == denied || outcomes[0] == notFound:
			if said == open || report.Verdict == "checked" {
				tr.fault("explain disagrees with Istio", "%s is %s, and explain says %s", r, outcomes[0], said)
			}
		case said != outcomes[0]:
			tr.fault("explain disagrees with Istio", "%s is %s, and explain says %s", r, outcomes[0], said)
		}
	}
}

// outcomesAnywhere returns what becomes of a request on any Gateway and port, and with any header.
func (tr *trial) outcomesAnywhere(r request) (outcomes []string) {
	for _, g := range tr.gateways {
		for _, l := range g.listeners {
			r.port = l.Address.GetSocketAddress().GetPortValue()
			s := g.server(r.port, r.sni)
			if s == nil {
				continue
			}
			for _, r.canary = range []string{"", "a"} {
				if p := s.pass(r); routeOf(p.route) != "" {
					outcomes = append(outcomes, tr.outcome(p))
				}
			}
		}
	}
	slices.Sort(outcomes)
	return slices.Compact(outcomes)
}

// meetsWhatIsDropped reports whether a request would get another route somewhere, if Istio dropped nothing.
func (tr *trial) meetsWhatIsDropped(r request) bool {
	served := func(g gateway) string {
		s := g.server(r.port, r.sni)
		if s == nil {
			return ""
		}
		route, _ := s.route(r)
		return routeOf(route)
	}
	for i, g := range tr.mended {
		for _, l := range g.listeners {
			r.port = l.Address.GetSocketAddress().GetPortValue()
			for _, r.canary = range []string{"", "a"} {
				if served(g) != served(tr.gateways[i]) {
					return true
				}
			}
		}
	}
	return false
}

func (tr *trial) servedAsIs(r request) bool {
	return slices.ContainsFunc(tr.gateways, func(g gateway) bool {
		s := g.server(r.port, r.sni)
		return s != nil && routeOf(s.pass(r).route) != ""
	})
}
