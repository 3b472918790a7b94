package preview

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Request is an HTTP request as a gateway sees it.
type Request struct {
	Method string
	// Host is the Host header, with its port if it has one. ServerName is that of the TLS handshake, and by default the host.
	Host, ServerName string
	// Port is where it arrives if a Gateway listens there. Otherwise it arrives on each port that might be behind that one.
	Port int32
	// Path is normalised, and has no query.
	Path string
	// Headers has the others, by their lower-cased names.
	Headers map[string]string
}

// name returns the host by which Envoy routes the request.
func (r Request) name() string {
	name := strings.ToLower(r.Host)
	if i := strings.LastIndexByte(name, ':'); i >= 0 && !strings.HasSuffix(name, "]") {
		return name[:i]
	}
	return name
}

// Passage is what becomes of a request that one route may serve.
type Passage struct {
	Gateway *auth.Gateway
	Route   *index.Route
	// Conditional says that the route would serve it only with more headers, or a query.
	Conditional bool
	// Senders has a rule of each check that sends it to Authorino.
	Senders []Sender
	// Judge is nil if no scheme judges it. It then passes, unless Denied says why not.
	Judge  *auth.Policy
	Denied string
	// Unprotected says why nothing is known to check requests on the Gateway, or is empty.
	Unprotected string
	// Unknown says why none of this is certain, or is empty.
	Unknown string
}

// Sender is a rule that sends a request to Authorino.
type Sender struct {
	Scope *auth.Scope
	generated.Rule
}

// Trace follows a request: first to its route, as Envoy does, and then to its scheme. On each Gateway and port the likely
// route comes first. There is no passage if no route serves it.
func (p *Picture) Trace(req Request) (passages []Passage) {
	name := req.name()
	for _, g := range p.Gateways {
		virtualHosts := g.VirtualHostsFor(name, strings.ToLower(cmp.Or(req.ServerName, name)))
		if slices.Contains(g.PortsFor(cmp.Or(req.ServerName, name)), req.Port) {
			virtualHosts = lists.Where(virtualHosts, func(v *routing.VirtualHost) bool { return v.Port == req.Port })
		}
		var onGateway []Passage
		for _, v := range virtualHosts {
			matches, others := v.Serve(req.Method, req.Path, req.Headers)
			for i, m := range slices.Concat(matches, others) {
				passage := p.pass(g, v, m, req)
				passage.Conditional = i >= len(matches)
				onGateway = append(onGateway, passage)
			}
		}
		passages = append(passages, slices.CompactFunc(onGateway, func(a, b Passage) bool {
			return a.Route == b.Route && a.Conditional == b.Conditional && a.Denied == b.Denied && a.Judge == b.Judge
		})...)
	}
	return passages
}

func (p *Picture) pass(g *auth.Gateway, v *routing.VirtualHost, m routing.Match, req Request) Passage {
	passage := Passage{Gateway: g, Route: m.Route, Unprotected: g.Unprotected}
	if g.Unprotected != "" {
		return passage
	}
	h := g.Hosts[v.Host]
	route := h.Routes[slices.IndexFunc(h.Routes, func(route *auth.Route) bool { return route.Route == m.Route })]
	if e := p.expose(g, h, route); e.Unsettled {
		passage.Unknown = e.Why
	}
	passage.Senders = senders(g, v.Port, req)
	setting := cmp.Or(h.SettingOf(route, m.Rule), &generated.Setting{})
	has := func(rule generated.Rule) bool { return rule.Has(req.name(), v.Port, req.Method, req.Path) }
	judge, locked := p.byKey[setting.Key], slices.ContainsFunc(setting.Lock.Covers, has)
	sent := len(passage.Senders) > 0 || locked && setting.Lock.SendsTo != ""
	switch meant := h.Judgement(route).Judge; {
	case sent && !generated.IsReadablePath(req.Path):
		passage.Denied = "its path starts with // or has a broken % escape, which Authorino would misread"
	case locked && judge == nil && meant != nil && meant.Denies:
		passage.Denied = "AuthPolicy " + meant.ID() + " is not valid, has no room, or has a scheme that Authorino cannot load"
	case locked && judge == nil:
		passage.Denied = "a policy of another route on its host names it, and Envoy cannot tell which scheme is to judge it"
	case locked && !sent:
		passage.Denied = "AuthPolicy " + judge.ID() + " covers it, and no check sends it to Authorino"
	case locked && setting.Lock.Only != nil && !slices.ContainsFunc(setting.Lock.Only, has):
		passage.Denied = "the scheme of AuthPolicy " + judge.ID() + " needs no credential, and its rules do not name the request"
	case sent && setting.Key == "":
		passage.Denied = "it is sent to Authorino with no lookup key"
	case sent:
		passage.Judge = judge
	}
	return passage
}

// senders goes by the raw Host header, as a check does. Only a numeric port is stripped before a wildcard sees it.
func senders(g *auth.Gateway, port int32, req Request) (found []Sender) {
	name := req.name()
	hostPort := strings.TrimPrefix(strings.ToLower(req.Host), name)
	_, err := strconv.ParseUint(strings.TrimPrefix(hostPort, ":"), 10, 32)
	oddPort := hostPort != "" && err != nil
	matchesRaw := func(pattern string) bool { return spec.MatchValue(pattern, name+hostPort) }
	for _, s := range g.Scopes {
		i := slices.IndexFunc(s.Checked, func(rule generated.Rule) bool {
			return rule.Has(name, port, req.Method, req.Path) && (!oddPort || slices.ContainsFunc(rule.Spellings(), matchesRaw))
		})
		if i >= 0 {
			found = append(found, Sender{s, s.Checked[i]})
		}
	}
	return found
}

// Guard returns the policy with the most specific host over a name, or nil. Of several, a route's comes first.
func (p *Picture) Guard(name string) (guard *auth.Policy) {
	narrowest := ""
	for _, policy := range p.Sorted {
		host := policy.JudgedHosts().Narrowest(name)
		closer := host != narrowest && index.HostCovers(narrowest, host) || host == narrowest && guard != nil && guard.OnGateway()
		if host != "" && (guard == nil || closer) {
			guard, narrowest = policy, host
		}
	}
	return guard
}
