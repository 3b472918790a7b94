package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
)

// visit is a request that a route serves, with all that the checks need to know of it.
type visit struct {
	request
	passage
	gateway, mended gateway
	// served is the route that got it. meant is the one that gets it if Istio drops nothing and the SNI names its host, or nil.
	served, meant *object
	// own and floor are the policies of the route and of the Gateway, and judge is the one that judged it. Each may be nil.
	own, floor, judge *object
	outcome           string
}

func (tr *trial) visit(g gateway, r request, p passage, mended gateway) visit {
	v := visit{request: r, passage: p, gateway: g, mended: mended, served: tr.objects[routeOf(p.route)], outcome: tr.outcome(p)}
	v.own, v.floor, v.judge = tr.policyOn[v.served.id()], tr.policyOn[g.id()], tr.objects[v.outcome]
	if s := mended.server(r.port, r.plainHost()); s != nil {
		route, _ := s.route(r)
		v.meant = tr.objects[routeOf(route)]
	}
	return v
}

func (v visit) String() string {
	return fmt.Sprintf("%s: %s, served by %s, is %s", v.gateway.id(), v.request, v.served.id(), v.outcome)
}

func (v visit) by(policy *object) bool { return policy != nil && v.outcome == policy.id() }

// strayed reports whether the request came to another route than Gateway API gives it to.
func (v visit) strayed() bool { return v.served != v.meant }

// isPublic reports whether a route has nothing to protect. It takes the right to override the Gateway's policy to declare so.
func (tr *trial) isPublic(v visit) bool {
	declared := v.own == nil && v.served.Metadata.Annotations["hostwarden.io/public"] != ""
	return v.served.onlyRedirects() || declared && (!v.floor.namesHost(v.plainHost()) || tr.mayOverride(v.floor, v.served))
}

// checkRequest holds a request that a route serves to the invariants of docs/auth-reference.md.
func (tr *trial) checkRequest(v visit) {
	switch {
	case v.judge == nil:
		tr.counts[v.outcome]++
	case v.judge.isAnonymous():
		tr.counts["judged anonymously"]++
	default:
		tr.counts["judged"]++
	}
	if v.strayed() {
		tr.counts["strayed"]++
	}
	if kind := cmp.Or(tr.unsafe(v), tr.needless(v)); kind != "" {
		tr.fault(kind, "%s", v)
	}
}

// unsafe says how a request gets past the scheme that it is meant for, or is empty.
func (tr *trial) unsafe(v visit) string {
	covered := v.own.covers(v.request) || v.floor.covers(v.request)
	switch {
	case v.outcome == open && covered:
		return "a covered request is open"
	case v.outcome == open && v.meant != nil && tr.policyOn[v.meant.id()].covers(v.request) && v.own == nil:
		return "a route is freed from the check of a protected route's request"
	case v.outcome == denied && !v.denied && lookUp(tr.authConfigs, *v.check).authenticates(*v.check):
		return "a scheme sees the credentials of a request that is not its own"
	case v.judge == nil:
		return ""
	case !v.judge.namesHost(v.plainHost()):
		return "a policy judges a host that its rules leave out"
	case v.by(v.own) && v.judge.isAnonymous() && !v.own.covers(v.request) && covered:
		return "an anonymous policy judges more than its rules name"
	case !tr.filter && tr.isPublic(v) && !v.by(v.own) && !v.by(v.floor):
		tr.counts["public routes judged by a neighbour"]++ // such a route stands in nobody's way
		return ""
	case !v.by(v.floor) && v.floor.covers(v.request) && !tr.mayOverride(v.floor, v.judge):
		return "a policy overrides one that forbids it"
	case !covered || v.by(v.own) || v.by(v.floor) && !v.own.covers(v.request):
		return ""
	}
	if reason := tr.otherJudgeReason(v); reason != "" {
		tr.counts[reason]++
		return ""
	}
	return "a policy judges another's traffic"
}

func (tr *trial) mayOverride(floor, by *object) bool {
	return floor.mayBeOverridden(tr.objects["Namespace /"+by.Metadata.Namespace])
}

// otherJudgeReason names the rule by which a covered request may meet another policy than its own, or is empty.
func (tr *trial) otherJudgeReason(v visit) string {
	switch {
	case v.by(v.floor) && !v.floor.isAnonymous():
		// The platform's scheme needs a credential, and is trusted with every route of its Gateway.
		return "judged by the Gateway's policy in place of the route's"
	case tr.filter:
		return ""
	case v.strayed() && v.judge.Metadata.Namespace == v.served.Metadata.Namespace:
		// The rule is between namespaces. A team that breaks its own route harms nobody else.
		return "strayed within one namespace"
	}
	return ""
}

// needless says how a request is stopped or judged that should not be, or is empty.
func (tr *trial) needless(v visit) string {
	switch {
	case !v.isPlain() || v.strayed() || tr.ambiguous(v.route.Name):
		// Such a request may be denied: rules know hosts and paths, and cannot tell which route Envoy took.
	case tr.filter && v.own == nil && !v.by(v.floor) && !v.floor.covers(v.request) && v.outcome != open && tr.mayServeProtected(v):
		tr.counts["rules that stay checked for a protected route"]++
	case v.outcome == notFound:
		return "a request that is sent to Authorino has no AuthConfig"
	case tr.filter && v.own == nil && !v.by(v.floor) && !v.floor.covers(v.request) && v.outcome != open && v.hasNamedRule():
		// A rule with a name of its own is never exempted, since a protected rule could take that name.
		tr.counts["named rules caught by a neighbour"]++
	case v.outcome == denied && tr.hasAmbiguousRule(v.served.id()):
		// That rule is denied by its matches, which can overlap those of the route's other rules.
	case v.outcome == denied && v.floor != nil && tr.stored.beyondPolicy(v.gateway.object, v.request):
		tr.counts["denied beyond the Gateway's policy"]++
	case v.outcome == denied && !v.denied && !tr.filter && tr.isPublic(v) && tr.isApex(v):
		// For a route with something to protect, admission refuses the wildcard's policy.
		tr.counts["public routes denied by the wildcard under them"]++
	case v.outcome == denied && v.canary == "": // a denial may be wider where routes differ only in a header
		return "a plain request is denied"
	case tr.filter && v.judge != nil && !v.by(v.own) && !v.by(v.floor):
		return "a route is caught by its neighbour's policy"
	}
	return ""
}

// mayServeProtected reports whether the visit's rule would get a request of a protected route, on any port, if Istio
// dropped that route.
func (tr *trial) mayServeProtected(v visit) bool {
	id := rowID{v.gateway.id(), v.route.Name, v.domain}
	may, known := tr.standsBehind[id]
	if known {
		return may
	}
	routes := v.mended.envoyRoutes()
	for _, own := range routes {
		if own.Name != v.route.Name || own.domain != v.domain {
			continue
		}
		for _, other := range routes {
			protected := tr.policyOn[routeOf(other.Route)] != nil || tr.policyOn[v.gateway.id()] != nil
			neighbour := routeOf(other.Route) != v.served.id() && other.port == own.port && matchesStar(own.domain, other.domain)
			may = may || protected && neighbour && mayOverlap(own.Match, other.Match)
		}
	}
	tr.standsBehind[id] = may
	return may
}

// mayOverlap tries the suite's requests on two matches. A regular expression counts as any path, as it does for hostwarden.
func mayOverlap(a, b *routev3.RouteMatch) bool {
	if a.GetSafeRegex() != nil || b.GetSafeRegex() != nil {
		return true
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		r := request{method: "POST", path: path, canary: "a"}
		return matchesRoute(a, r) && matchesRoute(b, r)
	})
}

// isApex reports whether Authorino looks a request for x.com up under *.x.com.
func (tr *trial) isApex(v visit) bool {
	return slices.Contains(lookUp(tr.authConfigs, *v.check).Spec.Hosts, "*."+v.plainHost())
}

func (v visit) hasNamedRule() bool {
	return !strings.HasPrefix(v.route.Name, v.served.Metadata.Namespace+"."+v.served.Metadata.Name+".")
}

// ambiguous reports whether several routes have a rule that Istio gives this name.
func (tr *trial) ambiguous(name string) bool {
	if !tr.filter {
		return false
	}
	routes := slices.DeleteFunc(tr.stored.ofKind("HTTPRoute", "GRPCRoute"), func(o object) bool {
		for i, r := range o.Spec.Rules {
			if name == cmp.Or(r.Name, fmt.Sprint(o.Metadata.Namespace, ".", o.Metadata.Name, ".", i)) {
				return false
			}
		}
		return true
	})
	return len(routes) > 1
}

func (tr *trial) hasAmbiguousRule(route string) bool {
	return slices.ContainsFunc(tr.stored, func(o object) bool {
		return o.id() == route && slices.ContainsFunc(o.Spec.Rules, func(r rule) bool { return tr.ambiguous(r.Name) })
	})
}
