package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// The names are few, so that teams meet on them.
var (
	namespaces    = []string{"platform", "shop", "blog"}
	listenerHosts = []string{"", "*.corp.test", "*.corp.test", "*.apps.corp.test", "api.corp.test", "*.other.test"}
	routeHosts    = []string{"api.corp.test", "api.corp.test", "www.corp.test", "a.apps.corp.test", "*.apps.corp.test", "*.corp.test", "x.other.test"}
	allowedRoutes = []string{
		"{from: All}", "{from: All}", "{from: All}", "{from: Same}", "{from: Selector}", "{from: Selector, selector: {matchLabels: {tier: web}}}",
	}
	httpMatches = []string{
		"{path: {type: PathPrefix, value: /}}", "{path: {type: PathPrefix, value: /admin}}", "{path: {type: PathPrefix, value: /admin/}}",
		"{path: {type: PathPrefix, value: /v1}}", "{path: {type: Exact, value: /health}}", "{path: {type: PathPrefix, value: /v1}, method: POST}",
		"{path: {type: RegularExpression, value: '/v1/.*[.]png'}}", "{path: {type: PathPrefix, value: /}, headers: [{type: Exact, name: x-canary, value: a}]}",
	}
	grpcMatches = []string{
		"{method: {type: Exact, service: shop.Cart}}", "{method: {type: Exact, service: shop.Cart, method: Add}}", "{method: {type: Exact, method: Add}}",
	}
	policyRules = []string{
		"{paths: ['/admin*']}", "{methods: [POST]}", "{paths: ['/admin/{**}', '*.png']}", "{paths: ['/v1/toys/{*}/parts']}",
		"{notPaths: [/health]}", "{hosts: [api.corp.test]}", "{hosts: ['*.apps.corp.test'], paths: [/v1, '/v1/*']}",
		"{notMethods: [POST]}", "{ports: [80]}", "{ports: [443], notPaths: [/health]}",
	}
	overrides = []string{"{from: All}", "{from: Same}", "{from: None}", "{from: Selector, selector: {matchLabels: {tier: web}}}"}
)

// author writes a random world.
type author struct {
	*rand.Rand
	documents []string
	// parents are references that a route may use, and targets what a policy may, as namespace and reference.
	parents []string
	targets [][2]string
}

func (a *author) pick(options ...string) string { return options[a.IntN(len(options))] }

// some returns between one and a number of different options, joined for a YAML list.
func (a *author) some(most int, options []string) string {
	var chosen []string
	for _, i := range a.Perm(len(options))[:min(1+a.IntN(most), len(options))] {
		if !slices.Contains(chosen, options[i]) {
			chosen = append(chosen, options[i])
		}
	}
	return strings.Join(chosen, ", ")
}

func (a *author) write(kind, namespace, name, spec string, metadata ...string) {
	version := map[bool]string{true: "hostwarden.io/v1alpha1", false: "gateway.networking.k8s.io/v1"}[kind == "AuthPolicy"]
	metadata = append([]string{"name: " + name, "namespace: " + namespace}, metadata...)
	a.documents = append(a.documents,
		fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec:\n%s", version, kind, strings.Join(metadata, ", "), spec))
}

func randomWorld(seed uint64) string {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, namespace := range namespaces {
		a.documents = append(a.documents, fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {tier: %s}}", namespace, a.pick("web", "db")))
	}
	a.gateway("platform", "edge")
	if a.IntN(2) == 0 {
		a.gateway(a.pick(namespaces...), "second")
	}
	for i := range 2 + a.IntN(5) {
		a.route(a.pick(namespaces...), fmt.Sprint("r", i))
	}
	for _, i := range a.Perm(len(a.targets)) {
		if a.IntN(3) > 0 {
			a.policy(a.targets[i][0], fmt.Sprint("p", i), a.targets[i][1])
		}
	}
	return strings.Join(a.documents, "\n---\n")
}

// listeners returns HTTP and HTTPS listeners that differ from those taken, as Gateway API demands.
func (a *author) listeners(parent string, count int, taken map[string]bool) (lines string) {
	for i := 0; i < count || lines == ""; i++ {
		port, host := a.pick("80", "80", "80", "443", "8080"), a.pick(listenerHosts...)
		if taken[port+host] {
			continue
		}
		taken[port+host] = true
		protocol := "HTTP"
		if port == "443" {
			protocol = "HTTPS, tls: {mode: Terminate, " + a.pick(certificate, certificate, certificate, missingCertificate) + "}"
		}
		if host != "" {
			host = fmt.Sprintf("hostname: '%s', ", host)
		}
		lines += fmt.Sprintf("\n  - {name: l%d, port: %s, %sprotocol: %s, allowedRoutes: {namespaces: %s}}", i, port, host, protocol, a.pick(allowedRoutes...))
		a.parents = append(a.parents, "{"+parent+"}", fmt.Sprintf("{%s, %s}", parent, a.pick(fmt.Sprint("sectionName: l", i), "port: "+port)))
	}
	return lines
}

func (a *author) gateway(namespace, name string) {
	parent, taken := fmt.Sprintf("name: %s, namespace: %s", name, namespace), map[string]bool{}
	spec := "  gatewayClassName: istio\n  allowedListeners: {namespaces: {from: " + a.pick("All", "All", "Same") + "}}\n  listeners:" + a.listeners(parent, 1+a.IntN(3), taken)
	if a.IntN(3) == 0 {
		spec += "\n  - {name: db, port: 5432, protocol: TCP}"
		a.write("TCPRoute", namespace, name, fmt.Sprintf("  parentRefs: [{%s, sectionName: db}]", parent))
	}
	if a.IntN(3) == 0 {
		spec += "\n  - {name: pass, port: " + a.pick("443", "8443") + ", hostname: vault.secure.test, protocol: TLS, tls: {mode: Passthrough}}"
		a.write("TLSRoute", namespace, name, fmt.Sprintf("  parentRefs: [{%s, sectionName: pass}]\n  hostnames: [vault.secure.test]", parent))
	}
	a.write("Gateway", namespace, name, spec)
	a.targets = append(a.targets, [2]string{namespace, "kind: Gateway, name: " + name})
	if owner := a.pick(namespaces...); a.IntN(3) == 0 {
		name += a.pick("", "-set")
		if a.IntN(3) == 0 {
			clear(taken) // a ListenerSet may repeat a listener of the Gateway's, which Istio then drops
		}
		set := fmt.Sprintf("group: gateway.networking.k8s.io, kind: ListenerSet, name: %s, namespace: %s", name, owner)
		a.write("ListenerSet", owner, name, fmt.Sprintf("  parentRef: {%s}\n  listeners:%s", parent, a.listeners(set, 1+a.IntN(2), taken)))
	}
}

func (a *author) route(namespace, name string) {
	kind, matches := "HTTPRoute", httpMatches
	if a.IntN(6) == 0 {
		kind, matches = "GRPCRoute", grpcMatches
	}
	spec := "  parentRefs: [" + a.some(2, a.parents) + "]"
	if a.IntN(6) > 0 {
		spec += "\n  hostnames: ['" + strings.ReplaceAll(a.some(2, routeHosts), ", ", "', '") + "']"
	}
	spec += "\n  rules:"
	filters := ""
	if kind == "HTTPRoute" {
		filters = a.pick("", "", "", "", "", "", "", unknownFilter, unknownFilter, redirect)
	}
	for i := range 1 + a.IntN(2) {
		// Rules of several routes may have one name, and Istio then gives it to all their Envoy routes.
		spec += fmt.Sprintf("\n  - {%s%smatches: [%s]}", a.pick("", "", "", fmt.Sprintf("name: rule%d, ", i)), filters, a.some(2, matches))
	}
	var metadata []string
	if a.IntN(8) == 0 {
		metadata = append(metadata, "annotations: {hostwarden.io/public: for everyone}")
	}
	a.write(kind, namespace, name, spec, metadata...)
	a.targets = append(a.targets, [2]string{namespace, fmt.Sprintf("kind: %s, name: %s", kind, name)})
}

func (a *author) policy(namespace, name, target string) {
	spec := fmt.Sprintf("  targetRef: {group: gateway.networking.k8s.io, %s}\n  authScheme: {authentication: {%s: %s}}",
		target, name, a.pick(apiKey, apiKey, apiKey, anonymous))
	if strings.HasPrefix(target, "kind: Gateway") && a.IntN(2) == 0 {
		spec += "\n  overrides: " + a.pick(overrides...)
	}
	if a.IntN(3) == 0 {
		spec += "\n  rules: [" + a.some(2, policyRules) + "]"
	}
	a.write("AuthPolicy", namespace, name, spec)
}
