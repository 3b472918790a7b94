package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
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
		return gatewayPolicy("overrides: " + overrides + ", " + anonymous)
	}
	probe := func(spec string) *index.AuthPolicy { return policy("probe", "health", spec+anonymous) }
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
			stored: []any{edge, health, admin, gatewayPolicy("rules: [{notPaths: [/admin, '/admin/*']}], " + anonymous)}, policy: probe(""),
		},
		"the same with the gateway filter": {options: auth.Options{GatewayFilter: true}, stored: []any{edge, health, admin, floor("{}")}, policy: probe("")},
		"a wildcard under a name that the Gateway's policy covers": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), admin, floor("{}")}, policy: probe(""), want: `refused: looks host "api.a.com" up under "*.api.a.com" too`,
		},
		"a wildcard under a name that has a policy of its own": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), admin, floor("{}"), inNamespace("ops", policy("console", "admin", anonymous))}, policy: probe(""), want: "other port",
		},
		"a wildcard under a name that only a catch-all route serves": {
			stored: []any{edge, prefixed("health", "*.api.a.com", "/"), inNamespace("ops", prefixed("rest", "*.a.com", "/")), floor("{}")}, policy: probe(""),
			want: "other port\n" + `looks host "api.a.com" up under "*.api.a.com" too`,
		},
		"a wildcard under a name that nothing serves": {stored: []any{edge, prefixed("health", "*.api.a.com", "/"), floor("{}")}, policy: probe(""), want: "other port"},
		"a rule name that another route has": {
			options: auth.Options{GatewayFilter: true}, policy: probe(""), want: "cannot be told apart",
			stored: []any{edge, floor("{}"), route("health", onPublic+"hostnames: [api.a.com], rules: [{name: main}]"), route("b", onPublic+"hostnames: [api.a.com], rules: [{name: main}]")},
		},

		"overrides from None":   {stored: []any{edge, health, floor("{from: None}")}, policy: probe(""), want: "refused: does not let namespace app override it"},
		"overrides from Same":   {stored: []any{edge, health, floor("{from: Same}")}, policy: probe(""), want: "refused: does not let namespace app override it"},
		"a selector that fits":  {stored: []any{edge, health, floor("{from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: app}}}")}, policy: probe("")},
		"a floor that tightens": {stored: []any{edge, health, floor("{}"), probe("")}, policy: floor("{from: None}"), want: "other port\nwill lose hosts to this one: app/probe"},

		"another's domain":            {stored: []any{edge, health, grant("a.com", "ops")}, policy: probe(""), want: "refused: DomainGrant"},
		"no grant, where one is due":  {options: auth.Options{DenyUngranted: true}, stored: []any{edge, health}, policy: probe(""), want: "refused: api.a.com"},
		"a Gateway over a team's one": {stored: []any{edge, grant("a.com", "edge"), grant("api.a.com", "ops")}, policy: floor("{}"), want: "other port"},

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
			policy: probe(""), want: `class "nginx", which Istio does not seem to run`,
		},
		"passthrough on an HTTP port": {stored: []any{gatewayOf("public", open+", {name: t, protocol: TLS, port: 80}"), health}, policy: probe(""), want: "listener on port 80"},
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
			policy: gatewayPolicy("rules: [" + strings.Repeat("{}, ", 128) + "], " + anonymous),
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
