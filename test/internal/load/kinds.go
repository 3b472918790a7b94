package load

import (
	"fmt"
	"strings"
)

const fromAll = `{"namespaces": {"from": "All"}}`

func gateway(namespace, host string) Object {
	return object(gatewayAPI, "Gateway", namespace, "shared", fmt.Sprintf(`"spec": {"gatewayClassName": "istio", "allowedListeners": %s,
 "listeners": [{"name": "http", "port": 80, "protocol": "HTTP", "hostname": %q, "allowedRoutes": %[1]s}]}`, fromAll, host))
}

func grant(domain, namespace string) Object {
	return Object{"/apis/hostwarden.io/v1alpha1/domaingrants", fmt.Sprintf(`{"apiVersion": "hostwarden.io/v1alpha1", "kind": "DomainGrant",
 "metadata": {"name": %q}, "spec": {"domain": %[1]q, "namespaces": [%q]}}`, domain, namespace)}
}

// home returns the namespace of the team's Gateway, and a domain of the team's that it serves.
func (s Shape) home() (namespace, domain string) {
	if s.OwnGateway {
		return Team, "heavy.test"
	}
	return "edge", "heavy.example.com"
}

func (s Shape) listenerSet(i int) Object {
	namespace, domain := s.home()
	listeners := list(s.Listeners, func(n int) string {
		host, port := fmt.Sprintf("l%d-%d.%s", i, n, domain), 80+n%max(s.Ports, 1)
		switch {
		case s.TCP && i+n == 0:
			return `{"name": "db", "port": 5432, "protocol": "TCP"}`
		case s.WildcardListeners:
			host = "*." + host
		}
		return fmt.Sprintf(`{"name": "l%d", "port": %d, "protocol": "HTTP", "hostname": %q}`, n, port, host)
	})
	return object(gatewayAPI, "ListenerSet", Team, fmt.Sprint("set-", i),
		fmt.Sprintf(`"spec": {"parentRef": {"namespace": %q, "name": "shared"}, "listeners": [%s]}`, namespace, listeners))
}

func (s Shape) routeKind() string {
	if s.GRPC {
		return "GRPCRoute"
	}
	return "HTTPRoute"
}

func (s Shape) route(i int) Object {
	namespace, domain := s.home()
	parents, set := fmt.Sprintf(`{"namespace": %q, "name": "shared"}`, namespace), i
	if s.Naming == SameHosts {
		set = 0
	}
	if s.ListenerSets > 0 && s.Parents > 0 {
		parents = list(min(s.Parents, s.ListenerSets), func(n int) string {
			return fmt.Sprintf(`{"kind": "ListenerSet", "name": "set-%d"}`, (set+n)%s.ListenerSets)
		})
	}
	hosts := list(s.Hosts, func(n int) string {
		if s.WildcardListeners && s.ListenerSets > 0 {
			return fmt.Sprintf(`"r%d.l%d-%d.%s"`, set, set%s.ListenerSets, n, domain)
		}
		return fmt.Sprintf(`"l%d-%d.%s"`, set, n, domain)
	})
	switch {
	case s.Naming == NoHosts, s.Naming == SomeWithout && i%10 == 9:
		hosts = ""
	case s.Naming == Wildcard:
		hosts = `"*.` + domain + `"`
	}
	rules := list(s.Rules, func(rule int) string {
		return `{"matches": [` + list(s.Matches, func(n int) string {
			if s.GRPC {
				return fmt.Sprintf(`{"method": {"service": "r%d.s%d", "method": "m%d"}}`, i, rule, n)
			}
			headers := ""
			if s.HeaderBytes > 0 {
				const longest = 4096
				headers = list(s.HeaderBytes/longest, func(h int) string { return fmt.Sprintf(`{"name": "h%d", "value": "%0*d"}`, h, longest, i) })
			}
			return fmt.Sprintf(`{"path": {"value": "/r%d/%d/%d"}, "headers": [%s]}`, i, rule, n, headers)
		}) + `]}`
	})
	return object(gatewayAPI, s.routeKind(), Team, fmt.Sprint("route-", i),
		fmt.Sprintf(`"spec": {"parentRefs": [%s], "hostnames": [%s], "rules": [%s]}`, parents, hosts, rules))
}

func (s Shape) policy(i int) Object {
	route, rules := i, ""
	if s.Routes > 0 {
		route = i % s.Routes
	}
	if s.PolicyRules > 0 {
		rules = list(s.PolicyRules, func(rule int) string {
			return `{"paths": [` + list(s.Paths, func(n int) string {
				return fmt.Sprintf(`"/r%d/%d/%s*"`, route, rule, strings.Repeat("x", 4*n))
			}) + `]}`
		})
	}
	return policy(Team, fmt.Sprint("policy-", i), s.routeKind(), fmt.Sprint("route-", route), rules, s.SchemeBytes)
}

func policy(namespace, name, kind, target, rules string, padding int) Object {
	return object("hostwarden.io/v1alpha1", "AuthPolicy", namespace, name, fmt.Sprintf(`"spec": {
 "targetRef": {"group": "gateway.networking.k8s.io", "kind": %q, "name": %q}, "rules": [%s], "authScheme": {
  "authentication": {"keys": {"apiKey": {"selector": {"matchLabels": {"app": %q, "authorino.kuadrant.io/managed-by": "authorino"}}}}},
  "response": {"unauthenticated": {"message": {"value": "%s."}}}}}`, kind, target, rules, name, strings.Repeat("x", padding)))
}

func (s Shape) listed(i int, format string) string {
	if s.Overlap {
		i = 0
	}
	return list(s.ListedHosts, func(n int) string { return fmt.Sprintf(format, fmt.Sprintf("h%d.s%d.heavy.example", n, i)) })
}

func (s Shape) ingress(i int) Object {
	return object("networking.k8s.io/v1", "Ingress", Team, fmt.Sprint("ingress-", i),
		`"spec": {"ingressClassName": "contour", "rules": [`+s.listed(i, `{"host": %q}`)+`]}`)
}

func proxy(i int) Object {
	return object("projectcontour.io/v1", "HTTPProxy", Team, fmt.Sprint("proxy-", i),
		fmt.Sprintf(`"spec": {"ingressClassName": "contour", "virtualhost": {"fqdn": "p%d.heavy.example"}}`, i))
}

func (s Shape) authConfig(i int) Object {
	return object("authorino.kuadrant.io/v1beta3", "AuthConfig", Team, fmt.Sprint("config-", i), `"spec": {"hosts": [`+s.listed(i, "%q")+`]}`)
}

func (s Shape) authorizationPolicy(i int) Object {
	return object("security.istio.io/v1", "AuthorizationPolicy", Team, fmt.Sprint("check-", i),
		`"spec": {"action": "CUSTOM", "provider": {"name": "own"}, "rules": [{"to": [{"operation": {"hosts": [`+s.listed(i, "%q")+`]}}]}]}`)
}

func (s Shape) secret(i int) Object {
	patterns := list(s.Patterns, func(n int) string {
		return fmt.Sprintf(`"build.openshift.io/source-secret-match-uri-%d": "https://git-%d.heavy.example/%d/%s*"`,
			n, i, n, strings.Repeat("x", 80))
	})
	return Object{"/api/v1/namespaces/" + Team + "/secrets", fmt.Sprintf(
		`{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": %q, "name": "secret-%d", "annotations": {%s}}}`, Team, i, patterns)}
}

// Build returns one of the team's that matches none of its Secrets.
func Build(i int) Object {
	return object("build.openshift.io/v1", "BuildConfig", Team, fmt.Sprint("build-", i),
		`"spec": {"source": {"git": {"uri": "https://public.example/app"}}}`)
}
