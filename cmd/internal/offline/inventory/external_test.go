package inventory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestOtherPeoplesAuth(t *testing.T) {
	ingress := func(class string, annotations ...string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i, annotations: {nginx.ingress.kubernetes.io/" +
			strings.Join(annotations, ", nginx.ingress.kubernetes.io/") + "}}, spec: {ingressClassName: " + class +
			", tls: [{hosts: [x]}], rules: [{host: x, http: {paths: [{path: /}]}}]}}"
	}
	proxy := func(virtualHost, routes string) string {
		return offlinetest.Object("HTTPProxy team/p", "virtualhost: {fqdn: x, "+virtualHost+"}, routes: ["+routes+"]")
	}
	route := strings.Replace(offlinetest.Route("r", "x"), "name: r", "name: r, labels: {login: sso}", 1)
	in := func(class string, policies ...string) []string {
		gateway := strings.Replace(offlinetest.Gateway, "spec: {", "spec: {gatewayClassName: "+class+", ", 1)
		return append(policies, gateway, route)
	}
	count := 0
	of := func(kind string) func(target, spec string) string {
		return func(target, spec string) string {
			count++
			return fmt.Sprintf("{%s, metadata: {name: p%d}, spec: {%s, %s}}", kind, count, target, spec)
		}
	}
	envoy, kuadrant := of("apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy"), of("apiVersion: kuadrant.io/v1, kind: AuthPolicy")
	istio := of("apiVersion: security.istio.io/v1beta1, kind: AuthorizationPolicy")
	const (
		onRoute, onGateway = "targetRef: {kind: HTTPRoute, name: r}", "targetRefs: [{kind: Gateway, name: edge}]"
		jwt, anyone        = "rules: {authentication: {a: {jwt: {}}}}", "rules: {authentication: {a: {anonymous: {}}}}"
		principal          = "from: [{source: {requestPrincipals: ['*']}}]"
	)
	one := func(document string) []string { return []string{document} }
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"forward auth":               {one(ingress("nginx", "auth-url: u")), "external (auth-url)"},
		"basic auth":                 {one(ingress("internal", "auth-type: basic")), "external (auth-type)"},
		"client certificates":        {one(ingress("nginx", "auth-tls-secret: ca")), "external (auth-tls-secret)"},
		"optional certificates":      {one(ingress("nginx", "auth-tls-secret: ca", "auth-tls-verify-client: optional")), "open"},
		"an address will do":         {one(ingress("nginx", "auth-url: u", "satisfy: any")), "auth-url (partly-open)"},
		"another controller's class": {one(ingress("contour", "auth-url: u")), "open"},
		"a class of another name": {[]string{ingress("internal", "auth-url: u"),
			"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: internal}, spec: {controller: traefik.io/ingress-controller}}"}, "open"},

		"an authorization server": {one(proxy("tls: {}, authorization: {}", "{}")), "external (authorization)"},
		"one with no TLS":         {one(proxy("authorization: {}", "{}")), "open"},
		"one that is off":         {one(proxy("tls: {}, authorization: {authPolicy: {disabled: true}}", "{}")), "open"},
		"a route opts out":        {one(proxy("tls: {}, authorization: {}", "{}, {authPolicy: {disabled: true}}")), "authorization (partly-open)"},
		"a route for plain HTTP":  {one(proxy("tls: {}, authorization: {}", "{permitInsecure: true}")), "authorization (partly-open)"},
		"a default provider":      {one(proxy("tls: {}, jwtProviders: [{default: true}]", "{}")), "external (jwtProviders)"},
		"a provider not required": {one(proxy("tls: {}, jwtProviders: [{name: a}]", "{}")), "open"},

		"a SecurityPolicy":      {in("eg", envoy(onRoute, "oidc: {}")), "external (SecurityPolicy)"},
		"one on the Gateway":    {in("eg", envoy(onGateway, "jwt: {}")), "external (SecurityPolicy)"},
		"one that selects":      {in("eg", envoy("targetSelectors: [{kind: HTTPRoute, matchLabels: {login: sso}}]", "jwt: {}")), "external (SecurityPolicy)"},
		"one on its listener":   {in("eg", envoy("targetRef: {kind: Gateway, name: edge, sectionName: http}", "jwt: {}")), "external (SecurityPolicy)"},
		"one on another":        {in("eg", envoy("targetRef: {kind: Gateway, name: edge, sectionName: https}", "jwt: {}")), "open"},
		"one that misses":       {in("eg", envoy("targetRef: {kind: HTTPRoute, name: rr}", "jwt: {}")), "open"},
		"one on Istio":          {in("istio", envoy(onRoute, "jwt: {}")), "open"},
		"an optional JWT":       {in("eg", envoy(onRoute, "jwt: {optional: true}")), "SecurityPolicy (partly-open)"},
		"CORS replaces a login": {in("eg", envoy(onGateway, "jwt: {}"), envoy(onRoute, "cors: {}")), "open"},

		"Kuadrant":                   {in("istio", kuadrant(onRoute, jwt)), "external (Kuadrant)"},
		"a route replaces a default": {in("istio", kuadrant(onGateway, "defaults: {"+jwt+"}"), kuadrant(onRoute, anyone)), "open"},
		"but no override":            {in("istio", kuadrant(onGateway, "overrides: {"+jwt+"}"), kuadrant(onRoute, anyone)), "external (Kuadrant)"},

		"a provider":           {in("istio", istio(onGateway, "action: CUSTOM, rules: [{to: [{operation: {hosts: [x]}}]}]")), "external (AuthorizationPolicy)"},
		"for another host":     {in("istio", istio(onGateway, "action: CUSTOM, rules: [{to: [{operation: {hosts: [w]}}]}]")), "open"},
		"for some paths":       {in("istio", istio(onGateway, "action: CUSTOM, rules: [{to: [{operation: {paths: [/a]}}]}]")), "AuthorizationPolicy (partly-open)"},
		"a principal":          {in("istio", istio("selector: {matchLabels: {istio.io/gateway-name: edge}}", "rules: [{"+principal+"}]")), "external (AuthorizationPolicy)"},
		"on other pods":        {in("istio", istio("selector: {matchLabels: {app: a}}", "rules: [{"+principal+"}]")), "open"},
		"beside one for all":   {in("istio", istio(onGateway, "rules: [{"+principal+"}]"), istio(onGateway, "rules: [{}]")), "AuthorizationPolicy (partly-open)"},
		"allow all":            {in("istio", istio(onGateway, "rules: [{}]")), "open"},
		"strangers are denied": {in("istio", istio(onGateway, "action: DENY, rules: [{from: [{source: {notRequestPrincipals: ['*']}}]}]")), "external (AuthorizationPolicy)"},
	} {
		e := offlinetest.Files(t, c.documents...).Load(t.Context())
		rows := Run(e, Filter{}).Hosts
		if got := strings.Join(lists.Map(rows, report.Exposure.Auth), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		findings, isExternal := report.NewFindings("check"), strings.HasPrefix(c.want, "external")
		if err := RequireAuth(e, findings); err != nil || rows[0].IsRoute() && isExternal != (findings.Findings == nil) {
			t.Errorf("%s: --require-auth gives %v and error %v", name, findings.Findings, err)
		}
		if listed := Run(e, Filter{Open: true}).Hosts != nil; listed == isExternal {
			t.Errorf("%s: --open lists it: %t", name, listed)
		}
	}
}
