package preview

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Exposure is one host that a route serves on a Gateway, and what becomes of its requests.
type Exposure struct {
	Gateway types.NamespacedName
	Host    string
	Route   *index.Route
	// Meant is the policy that is meant to judge, or nil.
	Meant *Settled
	// Judges may each judge some of the requests. Open says that some are not checked at all, and Denied
	// that no credential gets some through.
	Judges       []Judge
	Open, Denied bool
	// Unprotected says why nothing is known to check requests on the Gateway, or is empty.
	Unprotected string
}

// Exposures returns all that is served, sorted by Gateway and host.
func (p *Picture) Exposures() (all []Exposure) {
	type row struct {
		host  string
		route *index.Route
	}
	for _, g := range p.gateways {
		rows := map[row]int{}
		for s := range g.MayServe(index.AnyHost) {
			i, seen := rows[row{s.Host, s.Route}]
			if !seen {
				i, rows[row{s.Host, s.Route}] = len(all), len(all)
				all = append(all, Exposure{Gateway: g.NamespacedName(), Host: s.Host, Route: s.Route, Unprotected: p.resolver.Unprotected(g)})
			}
			for _, part := range p.resolver.Split(s) {
				if part.Likely {
					p.expose(&all[i], p.resolver.Judge(part))
				}
			}
		}
	}
	return all
}

// expose adds what becomes of the requests of one judgement.
func (p *Picture) expose(e *Exposure, j auth.Judgement) {
	if meant := cmp.Or(p.resolver.Denier(j.Gateway, j.VirtualHost.Binding), j.Meant); meant != nil && e.Meant == nil {
		e.Meant = p.Policies[meant.Name.String()]
	}
	if e.Unprotected != "" {
		e.Open = true
		return
	}
	// No route or policy can name a host with this label, so it stands for all that only the wildcard has.
	header := strings.Replace(j.Host, "*", "_", 1)
	rules := p.rulesFor(j.Gateway, header, j.VirtualHost.Port)
	for _, m := range j.Route.Matches {
		// A match that other routes take wholly counts as it would without them.
		served := []spec.Requests{spec.OfMatch(m)}
		if left := minus(served, auth.TakenFrom(j.Serving, m, j.Route.Matches)); len(left) > 0 {
			served = left
		}
		denied := requestsOf(lists.Where(rules.deny, func(r storedRule) bool { return r.HoldsFor(m.Conditions) }))
		e.Denied = e.Denied || overlap(served, denied)
		served = minus(served, denied)
		key, exempt := p.keyOf(j.Gateway, j.VirtualHost, routing.Match{RouteMatch: m, Route: j.Route})
		if exempt {
			e.Open = e.Open || len(served) > 0
			continue
		}
		sent, open := sentOf(served, rules.send, j.Covering)
		e.Open = e.Open || open
		if sent {
			judges, _ := p.judges(key, header, "")
			e.Denied = e.Denied || len(judges) == 0
			e.addJudges(judges)
		}
	}
}

func (e *Exposure) addJudges(judges []Judge) {
	for _, judge := range judges {
		if !slices.ContainsFunc(e.Judges, func(other Judge) bool { return other.Config == judge.Config }) {
			e.Judges = append(e.Judges, judge)
		}
	}
}

// sentOf reports whether some rules send any of some requests, and whether they leave any.
func sentOf(served []spec.Requests, rules []storedRule, covering []*auth.Claim) (sent, open bool) {
	// A route's own policies mostly send all of it, and its neighbours' rules then need no look.
	var own []storedRule
	for _, c := range covering {
		i, _ := slices.BinarySearchFunc(rules, c.Name.String(), func(r storedRule, name string) int { return cmp.Compare(r.policy.Owner.String(), name) })
		for ; i < len(rules) && rules[i].policy.Owner == c.Name; i++ {
			own = append(own, rules[i])
		}
	}
	if len(minus(served, requestsOf(own))) == 0 {
		return len(served) > 0, false
	}
	return overlap(served, requestsOf(rules)), len(minus(served, requestsOf(rules))) > 0
}

func requestsOf(rules []storedRule) []spec.Requests {
	return lists.Map(rules, func(r storedRule) spec.Requests { return r.Operation().Requests })
}

func overlap(a, b []spec.Requests) bool {
	return slices.ContainsFunc(a, func(part spec.Requests) bool { return slices.ContainsFunc(b, part.Overlaps) })
}

// minus returns at least the requests that are not among the others.
func minus(all, others []spec.Requests) (left []spec.Requests) {
	for _, part := range all {
		rest, complete := part.Minus(others, generated.MaxDenyRules)
		if !complete {
			rest = []spec.Requests{part}
		}
		left = append(left, rest...)
	}
	return left
}
