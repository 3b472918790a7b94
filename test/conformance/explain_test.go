package conformance

import (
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
			Guard   struct{ Object reference }
			Routes  []struct {
				Verdict string
				Judge   struct{ Object reference }
			}
		}
		command := []string{"explain", "request", r.method, "http://" + r.host + r.path, "-f", "-"}
		hostwarden(t, tr.stored, &report, append(command, tr.flags...)...)
		said := asOutcome(report.Verdict, report.Guard.Object)
		// Where Istio's order of the routes is not certain, explain lists each, and its verdict is the weakest.
		isListed := false
		for _, route := range report.Routes {
			isListed = isListed || slices.Contains(outcomes, asOutcome(route.Verdict, route.Judge.Object))
		}
		switch {
		case tr.meetsWhatIsDropped(r):
			// explain goes by the routes as they are written. It must still not call protected what Istio leaves open.
			if slices.Contains(outcomes, open) && tr.servedAsIs(r) && said != open && said != "not-served" {
				tr.fault("explain calls protected what is open", "%s is open, and explain says %s", r, said)
			}
		case outcomes != nil && !tr.servedAsIs(r):
			// explain may or may not count another port or a header.
		case outcomes == nil && said == open:
			tr.fault("explain calls a request open that nothing serves", "%s", r)
		case outcomes == nil:
		case isListed && len(report.Routes) > 1 && tr.strength(said) <= tr.strength(outcomes[0]):
		case outcomes[0] == denied || outcomes[0] == notFound:
			if said == open || report.Verdict == "checked" {
				tr.fault("explain disagrees with Istio", "%s is %s, and explain says %s", r, outcomes[0], said)
			}
		case said != outcomes[0]:
			tr.fault("explain disagrees with Istio", "%s is %s, and explain says %s", r, outcomes[0], said)
		}
	}
}

func asOutcome(verdict string, judge reference) string {
	switch verdict {
	case "checked":
		return judge.id()
	case "no-authconfig":
		return notFound
	}
	return verdict
}

// strength orders the outcomes, from open to those that let nobody through.
func (tr *trial) strength(outcome string) int {
	switch policy := tr.objects[outcome]; {
	case outcome == open:
		return 0
	case policy == nil:
		return 3
	case policy.isAnonymous():
		return 1
	}
	return 2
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
