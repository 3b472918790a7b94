package preview

import (
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// Exposure is one host that a route serves on a Gateway, and what becomes of its requests.
type Exposure struct {
	Gateway *auth.Gateway
	Host    string
	Route   *index.Route
	// Meant is the policy that is meant to judge the route, or nil.
	Meant *auth.Policy
	// Judge is the policy whose scheme judges some of the requests, or nil. For a route with no policy, that may be
	// its neighbour's.
	Judge *auth.Policy
	// Open says that some requests pass unjudged, and Denied that no credential gets some through.
	Open, Denied bool
	// Free says that the route needs no credential, also where a policy covers its host.
	Free bool
	// Why explains Open where the policies' rules do not, or says why the stored objects may do otherwise.
	Why string
	// Unsettled says that the stored objects are not the intended ones, of which the other fields speak.
	Unsettled bool
}

// Access says who gets through. The weakest is the lowest.
type Access int

// The values of Access.
const (
	Open Access = iota
	// PartlyOpen is for requests of which some need a credential, or go to a scheme, and the others do not.
	PartlyOpen
	Anonymous
	// Unknown is for requests whose objects are not in force.
	Unknown
	Checked
	Denied
)

// AccessOf says who gets past a policy's scheme.
func AccessOf(judge *auth.Policy) Access {
	return map[spec.Credential]Access{spec.NoRequest: Anonymous, spec.SomeRequests: PartlyOpen, spec.EveryRequest: Checked}[judge.Summary.Credential]
}

// Access goes by the weakest of the requests.
func (e Exposure) Access() Access {
	access := Denied
	switch {
	case e.Open && e.Judge == nil && !e.Denied:
		access = Open
	case e.Open:
		access = PartlyOpen
	case e.Judge != nil:
		access = AccessOf(e.Judge)
	}
	if e.Unsettled {
		return min(access, Unknown)
	}
	return access
}

// Exposures returns all that is served, sorted by Gateway and host.
func (p *Picture) Exposures() (all []Exposure) {
	for _, g := range p.Gateways {
		for _, h := range g.SortedHosts() {
			for _, route := range h.Routes {
				if g.Serves(route.Route, h.Name) {
					all = append(all, p.expose(g, h, route))
				}
			}
		}
	}
	return all
}

func (p *Picture) expose(g *auth.Gateway, h *auth.Host, route *auth.Route) Exposure {
	e := Exposure{Gateway: g, Host: h.Name, Route: route.Route, Meant: h.Judgement(route).Judge, Free: route.Free}
	if g.Unprotected != "" {
		e.Open = true
		if e.Meant != nil {
			e.Why = g.Unprotected
		}
		return e
	}
	for rule := range route.Route.RuleNames {
		setting, matched := h.SettingOf(route, rule), route.Matched(rule)
		some, all := h.Locked(route, rule)
		locked := spec.Intersections(matched, some)
		e.Open = e.Open || len(spec.Subtract(matched, all)) > 0
		if len(locked) == 0 {
			continue
		}
		if judge := p.byKey[setting.Key]; judge != nil {
			e.Judge = judge
		}
		e.Denied = e.Denied || p.byKey[setting.Key] == nil || exceeds(setting.Lock, locked, h.Name, route.Ports)
	}
	e.Why = p.unsettled(g, h, route)
	// A port that Envoy has stopped updating keeps whatever it had.
	if e.Meant != nil && e.Meant.Caveat != nil && e.Meant.Caveat.Reason == index.ReasonGatewayFrozen {
		e.Why = e.Meant.Caveat.Message
	}
	e.Unsettled = e.Why != ""
	return e
}

func exceeds(lock generated.Lock, locked []spec.Requests, host string, ports []int32) bool {
	_, only := auth.Selected(lock.Only, host, ports)
	return lock.Only != nil && len(spec.Subtract(locked, only)) > 0
}
