package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/domains"
)

func inNamespace[T index.AuthPolicy | index.Route](namespace string, obj *T) *T {
	switch obj := any(obj).(type) {
	case *index.AuthPolicy:
		obj.Namespace = namespace
	case *index.Route:
		obj.Namespace = namespace
	}
	return obj
}

func prefixed(name, host, path string) *index.Route {
	return route(name, fmt.Sprintf("%shostnames: ['%s'], rules: [{matches: [{path: {value: %s}}]}]", onPublic, host, path))
}

func grant(domain, namespace string) *domains.Grant {
	return parse[domains.Grant]("{metadata: {name: %s}, spec: {domain: %[1]s, namespaces: [%s]}}", domain, namespace)
}

func handingOver(p *index.AuthPolicy, to string) *index.AuthPolicy {
	p.Handover = to
	return p
}

func TestAdmit(t *testing.T) {
	edge, health, admin := gatewayOf("public", listener("*.a.com")), prefixed("health", "api.a.com", "/health"), inNamespace("ops", prefixed("admin", "api.a.com", "/admin"))
	floor := func(overrides string) *index.AuthPolicy {
		return gatewayPolicy("overrides: " + overrides + ", " + keys)
	}
	probe := func(spec string) *index.AuthPolicy { return policy("probe", "health", spec+anonymous) }
	rest, apps := inNamespace("ops", prefixed("rest", "*.a.com", "/")), inNamespace("ops", policy("apps", "rest", keys))
	page := public(inNamespace("ops", prefixed("rest", "*.a.com", "/")))
	passthrough := gatewayOf("public", open+", {name: t, protocol: TLS, port: 80}")
	filtered := func(filters string) *index.Route {
		return inNamespace("ops", route("filtered", onPublic+"hostnames: [api.a.com], rules: [{filters: ["+filters+"]}]"))
	}
	foreignCheck := func(provider, target string) *generated.AuthorizationPolicy {
		const object = "{metadata: {namespace: edge, name: theirs}, spec: {action: CUSTOM, provider: {name: '%s'}, targetRefs: [%s]}}"
		return parse[generated.AuthorizationPolicy](object, provider, target)
	}
	var ports []string
	for i := range 64 {
		ports = append(ports, fmt.Sprintf("{name: l%d, protocol: HTTP, port: %d, hostname: '*.%[1]d%[3]s.com'}", i, 8000+i, strings.Repeat(".long-label", 20)))
	}
	for name, tc := range map[string]struct {
		options auth.Options
		stored  []any
		policy  *index.AuthPolicy
		// want is "refused: " and a part of the message, or a part of each warning on a line of its own.
		want string
	}{
		"alone on its host under a Gateway's policy": {stored: []any{edge, health, floor("{}")}, policy: probe("")},
		"beside a route that nothing covers":         {stored: []any{edge, health, admin}, policy: probe("")},
		"beside a route that the Gateway's policy covers": {
			stored: []any{edge, health, admin, floor("{}")}, policy: probe(""), want: "refused: HTTPRoute ops/admin also serves host \"api.a.com\"",
		},
		"beside a route that the Gateway's policy leaves out": {
			stored: []any{edge, health, admin, gatewayPolicy("rules: [{notPaths: [/admin, '/admin/*']}], " + keys)}, policy: probe(""),
		},
		"the same with the gateway filter": {options: auth.Options{GatewayFilter: true}, stored: []any{edge, health, admin, floor("{}")}, policy: probe("")},
		"a wildcard under a name that the Gateway's policy covers": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), admin, floor("{}")}, policy: probe(""), want: `refused: looks host "api.a.com" up under "*.api.a.com" too`,
		},
		"a wildcard under a name that has a policy of its own": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), admin, floor("{}"), inNamespace("ops", policy("console", "admin", anonymous))}, policy: probe(""),
		},
		"a wildcard under a name that only a catch-all route serves": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), inNamespace("ops", prefixed("rest", "*.a.com", "/")), floor("{}")}, policy: probe(""),
			want: `refused: HTTPRoute ops/rest may serve host "*.api.a.com" too`,
		},
		"a wildcard under a name that nothing serves": {stored: []any{edge, prefixed("health", "*.api.a.com", "/"), floor("{}")}, policy: probe("")},
		"a rule name that another route has": {
			options: auth.Options{GatewayFilter: true}, policy: probe(""), want: "cannot be told apart",
			stored: []any{edge, floor("{}"), route("health", onPublic+"hostnames: [api.a.com], rules: [{name: main}]"), route("b", onPublic+"hostnames: [api.a.com], rules: [{name: main}]")},
		},

		"under another team's wildcard route": {
			stored: []any{edge, health, rest, apps}, policy: probe(""), want: "refused: HTTPRoute ops/rest may serve host",
		},
		"over another team's policy":             {stored: []any{edge, health, probe(""), rest}, policy: apps, want: "refused: would judge it by AuthPolicy app/probe"},
		"the Gateway's policy over one":          {stored: []any{edge, health, probe(""), rest}, policy: floor("{}"), want: "would judge it by AuthPolicy app/probe"},
		"under a wildcard route of its own team": {stored: []any{edge, health, prefixed("rest", "*.a.com", "/"), floor("{}")}, policy: probe("")},
		"under a wildcard route with the filter": {options: auth.Options{GatewayFilter: true}, stored: []any{edge, health, rest, apps}, policy: probe("")},
		"under a public wildcard route":          {stored: []any{edge, health, page, floor("{}")}, policy: probe("")},
		"under one that has a policy":            {stored: []any{edge, health, page, apps}, policy: probe(""), want: "refused: ops/rest may serve"},
		"under one of a team that may not override": {
			stored: []any{edge, health, page, floor("{from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: app}}}")},
			policy: probe(""), want: "refused: ops/rest may serve",
		},
		"beside a redirect": {stored: []any{edge, health, filtered("{type: RequestRedirect}"), floor("{}")}, policy: probe("")},
		"beside a redirect that mirrors": {
			stored: []any{edge, health, filtered("{type: RequestRedirect}, {type: RequestMirror}"), floor("{}")}, policy: probe(""), want: "refused: also serves",
		},
		"anonymous for a part of its route":          {stored: []any{edge, health, floor("{}")}, policy: probe("rules: [{methods: [GET]}], "), want: "refused: needs no credential"},
		"anonymous for all but a part":               {stored: []any{edge, health, floor("{}")}, policy: probe("rules: [{notPaths: [/health/x]}], "), want: "refused: needs no credential"},
		"anonymous for a part, and the rest is open": {stored: []any{edge, health}, policy: probe("rules: [{methods: [GET]}], ")},
		"a credential for a part":                    {stored: []any{edge, health, floor("{}")}, policy: policy("probe", "health", "rules: [{methods: [GET]}], "+keys)},
		"an exception that the Gateway's policy sends": {
			stored: []any{edge, health, floor("{}")}, policy: policy("probe", "health", "rules: [{notMethods: [OPTIONS]}], "+keys), want: "open nothing where AuthPolicy edge/all",
		},
		"preflights":                   {stored: []any{edge, filtered("{type: CORS}"), floor("{}")}, policy: floor("{}"), want: "notMethods: [OPTIONS]"},
		"preflights that are left out": {stored: []any{edge, filtered("{type: CORS}")}, policy: gatewayPolicy("rules: [{notMethods: [OPTIONS]}], " + keys)},
		"a neighbour's solver": {
			stored: []any{edge, prefixed("health", "api.a.com", "/"), prefixed("solver", "api.a.com", "/.well-known/acme-challenge/x")},
			policy: policy("probe", "health", keys), want: "app/solver answers ACME",
		},
		"a port that is not served":   {stored: []any{edge, health}, policy: probe("rules: [{ports: [443]}], "), want: "refused: is not served on port 443"},
		"a second provider":           {stored: []any{edge, health, foreignCheck("other", "")}, policy: probe(""), want: "edge/theirs may name a second CUSTOM provider"},
		"a second provider elsewhere": {stored: []any{edge, health, foreignCheck("other", "{kind: Gateway, name: inner}")}, policy: probe("")},
		"the same provider":           {stored: []any{edge, health, foreignCheck("", "")}, policy: probe("")},
		"passthrough that is cut off already": {
			stored: []any{passthrough, health, inNamespace("edge", prefixed("own", "b.a.com", "/")), inNamespace("edge", policy("own", "own", keys))},
			policy: probe(""), want: "listener on port 80",
		},
		"passthrough on another port": {stored: []any{gatewayOf("public", open+", {name: t, protocol: TLS, port: 81}"), health}, policy: probe("")},

		"overrides from None":   {stored: []any{edge, health, floor("{from: None}")}, policy: probe(""), want: "refused: does not let namespace app override it"},
		"overrides from Same":   {stored: []any{edge, health, floor("{from: Same}")}, policy: probe(""), want: "refused: does not let namespace app override it"},
		"a selector that fits":  {stored: []any{edge, health, floor("{from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: app}}}")}, policy: probe("")},
		"a floor that tightens": {stored: []any{edge, health, floor("{}"), probe("")}, policy: floor("{from: None}"), want: "will lose hosts to this one: app/probe"},

		"another's domain":            {stored: []any{edge, health, grant("a.com", "ops")}, policy: probe(""), want: "refused: DomainGrant"},
		"no grant, where one is due":  {options: auth.Options{DenyUngranted: true}, stored: []any{edge, health}, policy: probe(""), want: "refused: api.a.com"},
		"a Gateway over a team's one": {stored: []any{edge, grant("a.com", "edge"), grant("api.a.com", "ops")}, policy: floor("{}")},

		"a rename":             {stored: []any{edge, health, policy("old", "health", anonymous)}, policy: handingOver(probe(""), "app/old"), want: "takes over"},
		"its rollback":         {stored: []any{edge, health, handingOver(policy("old", "health", anonymous), "app/probe")}, policy: probe(""), want: "takes over"},
		"a third":              {stored: []any{edge, health, policy("old", "health", anonymous), policy("second", "health", anonymous)}, policy: handingOver(probe(""), "app/old"), want: "refused: already the target"},
		"a move that is taken": {stored: []any{edge, health, admin, inNamespace("ops", policy("old", "admin", anonymous))}, policy: handingOver(probe(""), "ops/old"), want: "refused: is held by"},
		"a move that is given": {stored: []any{edge, health, admin, handingOver(inNamespace("ops", policy("old", "admin", anonymous)), "app/probe")}, policy: probe(""), want: "takes over"},

		"a typo in the target": {stored: []any{edge, health, probe("")}, policy: policy("probe", "helth", anonymous), want: "until then HTTPRoute app/health stays protected"},
		"a Gateway that does not count": {
			options: auth.Options{Gateways: []string{"other", "edge/inner"}}, stored: []any{edge, health}, policy: probe(""), want: "edge/public is not among hostwarden's --auth-gateways",
		},
		"another class": {
			stored: []any{parse[index.Gateway]("{metadata: {namespace: edge, name: public}, spec: {gatewayClassName: nginx, listeners: [%s]}}", open), health},
			policy: probe(""), want: `class "nginx", which Istio does not run on Envoy`,
		},
		"passthrough on an HTTP port": {stored: []any{gatewayOf("public", open+", {name: t, protocol: TLS, port: 80}"), health}, policy: probe(""), want: "refused: would cut off a listener of edge/public"},
		"a top-level condition": {
			stored: []any{edge, health}, policy: policy("probe", "health", "authScheme: {authentication: {a: {anonymous: {}}}, when: [{predicate: 'true'}]}"), want: "spec.authScheme.when",
		},
		"paths that leave some of the route": {stored: []any{edge, health}, policy: probe("rules: [{paths: [/health/deep]}], "), want: "DECODE_AND_MERGE_SLASHES"},
		"paths that are all of the route":    {stored: []any{edge, health}, policy: probe("rules: [{paths: ['/health*']}], ")},
		"exceptions": {
			stored: []any{edge, health}, policy: probe("rules: [{notPaths: [/health, '/health*', '*.png', '/health/*', '/{**}']}], "),
			want: "/health-admin open\n/admin;.png open\n/health/..%2Fadmin\nchecks nothing",
		},
		"rules that multiply": {
			stored: []any{gatewayOf("public", strings.Join(ports, ", "))}, want: "refused: more than 256 KiB",
			policy: gatewayPolicy("rules: [" + strings.Repeat("{}, ", 128) + "], " + keys),
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := memory(tc.options, tc.stored...)
			m.Settle()
			a := m.Resolver().Admit(tc.policy, m.Objects().Policies.Get(tc.policy.Namespace, tc.policy.Name))
			want, refused := strings.CutPrefix(tc.want, "refused: ")
			got := a.Warnings
			if a.Refusal != nil {
				got = []string{a.Refusal.Message}
			}
			parts := strings.FieldsFunc(want, func(r rune) bool { return r == '\n' })
			if refused != (a.Refusal != nil) || len(got) != len(parts) {
				t.Fatalf("got %+v and %q, want %q", a.Refusal, a.Warnings, tc.want)
			}
			for i, part := range parts {
				if !strings.Contains(got[i], part) {
					t.Errorf("got %q, want %q in it", got[i], part)
				}
			}
		})
	}
}
