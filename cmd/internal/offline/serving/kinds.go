package serving

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const httpProxy = offline.Kind(hosts.HTTPProxy)

func rulesOf(o *offline.Object) []Rule {
	switch hosts.Kind(o.Kind) {
	case hosts.HTTPRoute, hosts.GRPCRoute, hosts.TLSRoute:
		return gatewayRules(o)
	case hosts.HTTPProxy:
		return proxyRules(o)
	case hosts.Ingress:
		return ingressRules(o)
	case hosts.Route:
		return routeRules(o)
	case hosts.VirtualService:
		return virtualServiceRules(o)
	}
	return nil
}

// decode leaves out a field of the wrong type, which the server would not notice either.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// orOne gives an empty list the one zero item that it stands for.
func orOne[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

type reference struct{ Kind, Namespace, Name string }

func (r reference) in(o *offline.Object) offline.Identity {
	return offline.Identity{Kind: o.Kind, Namespace: cmp.Or(r.Namespace, o.Namespace), Name: r.Name}
}

func services(o *offline.Object, refs ...reference) (names []string) {
	for _, ref := range refs {
		if cmp.Or(ref.Kind, "Service") == "Service" && ref.Name != "" {
			names = append(names, cmp.Or(ref.Namespace, o.Namespace)+"/"+ref.Name)
		}
	}
	return names
}

func gatewayRules(o *offline.Object) (rules []Rule) {
	type header struct{ Type, Name, Value string }
	for _, written := range orOne(decode[struct{ Rules []json.RawMessage }](o.Spec).Rules) {
		wire := decode[struct {
			Name        string
			BackendRefs []reference
			Filters     []struct{ Type string }
			Matches     []struct {
				Path                 struct{ Type, Value string }
				Method               json.RawMessage
				Headers, QueryParams []header
			}
		}](written)
		rule := Rule{Name: wire.Name, Services: services(o, wire.BackendRefs...), JSON: written, Field: "spec.rules[]"}
		has := func(filter string) bool { return slices.Contains(wire.Filters, struct{ Type string }{filter}) }
		rule.Answers = has("RequestRedirect") && len(wire.BackendRefs) == 0 && !has("RequestMirror") && !has("ExtensionRef")
		for _, m := range orOne(wire.Matches) {
			rule.Match = Match{Type: Segments, Path: strings.TrimSuffix(m.Path.Value, "/")}
			if kind, is := map[string]PathType{index.PathExact: Exact, "RegularExpression": Pattern}[m.Path.Type]; is {
				rule.Match = Match{Type: kind, Path: cmp.Or(m.Path.Value, "/")}
			}
			// A GRPCRoute's method is a path.
			if grpc := decode[struct{ Type, Service, Method string }](m.Method); grpc.Service+grpc.Method != "" {
				rule.Match = Match{Type: Segments, Path: strings.TrimSuffix("/"+grpc.Service+"/"+grpc.Method, "/")}
				if grpc.Service == "" || cmp.Or(grpc.Type, index.PathExact) != index.PathExact {
					rule.Type = Pattern
				}
			} else if method := decode[string](m.Method); method != "" {
				rule.Conditions = []string{MethodIs + "=" + method}
			}
			for i, h := range slices.Concat(m.Headers, m.QueryParams) {
				name := "query " + h.Name
				if i < len(m.Headers) {
					name = Header(h.Name)
				}
				if cmp.Or(h.Type, index.PathExact) != index.PathExact || h.Value == "" {
					name = "pattern for " + name
				}
				rule.Conditions = append(rule.Conditions, name+"="+h.Value)
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

func proxyRules(o *offline.Object) (rules []Rule) {
	type part struct {
		reference
		Include                                     reference
		Services                                    []reference
		Conditions                                  []json.RawMessage
		RequestRedirectPolicy, DirectResponsePolicy *struct{}
	}
	spec := decode[struct {
		VirtualHost      struct{ TLS *struct{} }
		Routes, Includes []json.RawMessage
		TCPProxy         json.RawMessage
	}](o.Spec)
	for _, written := range slices.Concat(spec.Routes, spec.Includes) {
		wire := decode[part](written)
		rules = append(rules, Rule{
			Match: proxyMatch(wire.Conditions), Services: services(o, wire.Services...), TLS: spec.VirtualHost.TLS != nil,
			Answers: wire.RequestRedirectPolicy != nil || wire.DirectResponsePolicy != nil,
			JSON:    written, Field: "spec.routes[]", include: wire.in(o),
		})
	}
	if wire := decode[*part](spec.TCPProxy); wire != nil {
		rules = append(rules, Rule{Services: services(o, wire.Services...), Field: TCPProxy, include: wire.Include.in(o)})
	}
	return rules
}

// TCPProxy is the Field of an HTTPProxy's rule that passes whole connections on.
const TCPProxy = "spec.tcpproxy"

func proxyMatch(conditions []json.RawMessage) Match {
	m := Match{Type: Prefix}
	for _, written := range conditions {
		switch c := decode[struct {
			Prefix, Exact, Regex string
			Header               struct {
				Name, Exact         string
				Present, IgnoreCase bool
			}
		}](written); {
		case c.Prefix != "":
			m.Path = c.Prefix
		case c.Exact != "":
			m.Type, m.Path = Exact, c.Exact
		case c.Regex != "":
			m.Type, m.Path = Pattern, c.Regex
		case c.Header.Exact != "" && !c.Header.IgnoreCase:
			m.Conditions = append(m.Conditions, Header(c.Header.Name)+"="+c.Header.Exact)
		case c.Header.Present:
			m.Conditions = append(m.Conditions, Header(c.Header.Name))
		default:
			m.Conditions = append(m.Conditions, string(index.CanonicalJSON(written)))
		}
	}
	return m
}

func ingressRules(o *offline.Object) (rules []Rule) {
	type backend struct{ Service reference }
	spec := decode[struct {
		DefaultBackend *backend
		TLS            []struct{ Hosts index.Hosts }
		Rules          []struct {
			Host string
			HTTP struct {
				Paths []struct {
					Path, PathType string
					Backend        backend
				}
			}
		}
	}](o.Spec)
	var certified index.Hosts
	for _, tls := range spec.TLS {
		certified = append(certified, tls.Hosts...)
	}
	slices.Sort(certified)
	for _, wire := range spec.Rules {
		host := cmp.Or(strings.ToLower(wire.Host), index.AnyHost)
		for _, p := range wire.HTTP.Paths {
			m := Match{Type: Prefix, Path: p.Path}
			switch {
			case p.PathType == "Exact":
				m.Type = Exact
			case p.PathType == "Prefix":
				m = Match{Type: Segments, Path: strings.TrimSuffix(p.Path, "/")}
			case strings.ContainsAny(p.Path, "^+*[]%("):
				m = Match{Type: Pattern, Path: p.Path + ".*"}
			}
			rules = append(rules, Rule{Host: host, Match: m, Services: services(o, p.Backend.Service), TLS: certified.Covers(host)})
		}
	}
	if spec.DefaultBackend != nil {
		rules = append(rules, Rule{Host: index.AnyHost, Services: services(o, spec.DefaultBackend.Service)})
	}
	return rules
}

func routeRules(o *offline.Object) []Rule {
	spec := decode[struct {
		Path              string
		To                reference
		AlternateBackends []reference
		TLS               *struct{}
	}](o.Spec)
	m := Match{Type: Segments, Path: strings.TrimSuffix(spec.Path, "/")}
	return []Rule{{Match: m, Services: services(o, append(spec.AlternateBackends, spec.To)...), TLS: spec.TLS != nil}}
}

func virtualServiceRules(o *offline.Object) (rules []Rule) {
	spec := decode[struct{ HTTP, TLS, TCP []json.RawMessage }](o.Spec)
	for i, written := range slices.Concat(spec.HTTP, spec.TLS, spec.TCP) {
		wire := decode[struct {
			Match                    []map[string]json.RawMessage
			Route                    []struct{ Destination struct{ Host string } }
			Delegate                 reference
			Redirect, DirectResponse *struct{}
		}](written)
		rule := Rule{Answers: wire.Redirect != nil || wire.DirectResponse != nil, JSON: written, Field: "spec.http[]", Position: i + 1}
		rule.include = wire.Delegate.in(o)
		for _, route := range wire.Route {
			labels := append(strings.Split(route.Destination.Host, "."), "")
			rule.Services = append(rule.Services, services(o, reference{Name: labels[0], Namespace: labels[1]})...)
		}
		for _, m := range orOne(wire.Match) {
			switch uri := decode[struct{ Prefix, Exact, Regex string }](m["uri"]); {
			case uri.Exact != "":
				rule.Match = Match{Type: Exact, Path: uri.Exact}
			case uri.Regex != "":
				rule.Match = Match{Type: Pattern, Path: uri.Regex}
			default:
				rule.Match = Match{Type: Prefix, Path: uri.Prefix}
			}
			asked := lists.Without(slices.Sorted(maps.Keys(m)), func(field string) bool { return field == "uri" || field == "name" })
			rule.Conditions = lists.Map(asked, func(field string) string { return field + string(index.CanonicalJSON(m[field])) })
			rules = append(rules, rule)
		}
	}
	return rules
}
