package hosts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/internal/domains"
)

func TestThePathsThatAnObjectNeeds(t *testing.T) {
	const nginx = "nginx.ingress.kubernetes.io/"
	ingress := func(pathType, path string) string {
		return fmt.Sprintf("rules: [{host: x.test, http: {paths: [{pathType: %s, path: %q}]}}]", pathType, path)
	}
	service := func(route string) string { return "hosts: [x.test], gateways: [g], http: [{" + route + "}]" }
	blog := ingress("Prefix", "/blog")
	for _, test := range []struct {
		kind                    Kind
		annotations, spec, want string
	}{
		{Ingress, "", blog, "/blog"},
		{Ingress, "", ingress("Exact", "/blog"), "/blog"},
		{Ingress, "", ingress("ImplementationSpecific", "/blog"), "/blog*"},
		{Ingress, "", ingress("ImplementationSpecific", "/blog/"), "/blog/"},
		{Ingress, "", ingress("ImplementationSpecific", ""), "/"},
		{Ingress, "", ingress("ImplementationSpecific", "/blog/.*"), "*"},
		{Ingress, "", ingress("ImplementationSpecific", "/blog/a+"), "*"},
		{Ingress, "", ingress("Prefix", "/blog/a|/admin"), "*"},
		{Ingress, "", ingress("ImplementationSpecific", "/blog/../admin"), "*"},
		{Ingress, "", "rules: [{host: x.test}]", "/"},
		{Ingress, "", blog + ", tls: [{secretName: s}]", "/ /blog"},
		{Ingress, "", blog + ", defaultBackend: {}", "/ /blog"},
		{Ingress, nginx + "auth-tls-secret: ca", blog, "/ /blog"},
		{Ingress, "external-dns.alpha.kubernetes.io/target: t", blog, "/ /blog"},
		{Ingress, nginx + `rewrite-target: "false"`, blog, "*"},
		{Ingress, nginx + `use-regex: "true"`, blog, "*"},
		{Ingress, nginx + `use-regex: "false"`, blog, "/blog"},
		{Ingress, nginx + `ssl-passthrough: "true"`, blog, "*"},
		{Ingress, "", `rules: [{host: x.test, http: {paths: [{pathType: Exact, path: /x}]}}, {http: {paths: [{pathType: Exact, path: /any}]}},
			{host: z.test, http: {paths: [{pathType: Exact, path: /z}]}}]`, "/x; /z"},

		{Route, "", "host: x.test", "/"},
		{Route, "", "host: x.test, path: /blog, tls: {termination: edge}", "/blog"},
		{Route, "", "host: x.test, path: /blog, tls: {termination: edge, certificate: pem}", "/ /blog"},
		{Route, "", "host: x.test, path: /blog, tls: {externalCertificate: {name: s}}", "/ /blog"},
		{Route, "", "host: x.test, tls: {termination: passthrough}", "*"},

		{VirtualService, "", service(""), "/"},
		{VirtualService, "", service("match: [{uri: {prefix: /}}]"), "/"},
		{VirtualService, "", service("match: [{headers: {a: {exact: b}}}]"), "/*"},
		{VirtualService, "", service("delegate: {name: d}"), "/*"},
		{VirtualService, "", service("match: [{uri: {prefix: /blog}}]"), "/blog*"},
		{VirtualService, "", service("match: [{uri: {exact: /blog}}, {uri: {prefix: /blog/}}]"), "/blog /blog/*"},
		{VirtualService, "", service("match: [{uri: {regex: /blog}}]"), "*"},
		{VirtualService, "", service("match: [{uri: {exact: /blog}, ignoreUriCase: true}]"), "*"},
		{VirtualService, "", "hosts: [x.test], gateways: [g], tls: [{}]", "*"},

		{HTTPProxy, "", "virtualhost: {fqdn: x.test}, routes: [{conditions: [{prefix: /blog}]}]", "*"},
		{TLSRoute, "", "hostnames: [x.test]", "*"},
	} {
		rules := testRules(t)
		var got []string
		for _, use := range rules.NewUses(nil, decode(t, rules, test.kind, "team", test.annotations, test.spec)) {
			got = append(got, strings.Join(use.Paths, " "))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s {%s} {%s}: needs %q, want %q", test.kind, test.annotations, test.spec, got, test.want)
		}
	}
}

func TestEveryKindIsWarnedOfTheSamePath(t *testing.T) {
	for kind, spec := range map[Kind]string{
		HTTPProxy:      "ingressClassName: a, virtualhost: {fqdn: shared}, includes: [{conditions: [{prefix: /a}]}]",
		Ingress:        "ingressClassName: a, rules: [{host: shared, http: {paths: [{path: /a}]}}]",
		HTTPRoute:      onEdge + "hostnames: [shared]",
		GRPCRoute:      onEdge + "hostnames: [shared], rules: [{matches: [{method: {service: a}}]}]",
		TLSRoute:       onEdge + "hostnames: [shared]",
		Route:          "host: shared, path: /a",
		VirtualService: "hosts: [shared.], gateways: [g/edge], http: [{match: [{uri: {prefix: /a}}]}]",
	} {
		rules := testRules(t)
		o, stored := decode(t, rules, kind, "m", "", spec), rules.ForCache(decode(t, rules, kind, "n", "", spec))
		if got := rules.SamePath(o, rules.Keys(o), indexOf([]*Object{stored})); !strings.Contains(got, "is also matched by") {
			t.Errorf("%s: got %q", kind, got)
		}
	}
}

func TestAPrefixDelegatedTwice(t *testing.T) {
	for conditions, want := range map[string]int{
		"{prefix: /blog}": 1, "{prefix: /}": 0, "": 0, "{prefix: /blog}, {header: {name: a}}": 0, "{header: {name: a}}": 0,
	} {
		include := "{conditions: [" + conditions + "]}, "
		o := decode(t, testRules(t), HTTPProxy, "team", "", "includes: ["+strings.Repeat(include, 3)+"]")
		if len(o.Warnings()) != want {
			t.Errorf("%s: got %q", conditions, o.Warnings())
		}
	}
}

func TestTheCacheKeepsOnlyWhatADecisionNeeds(t *testing.T) {
	rules := testRules(t)
	many := "rules: [{host: x, http: {paths: [" + strings.Repeat("{path: /some/long/path}, ", 500) + "]}}]"
	if o := rules.ForCache(decode(t, rules, Ingress, "team", "", many)); len(o.paths.Value()) > 512 || !o.HasHost("x") {
		t.Errorf("it keeps %d bytes of paths, and the hosts %q", len(o.paths.Value()), o.Hosts)
	}
	rules.Kinds = []Kind{HTTPProxy}
	for spec, kept := range map[string]bool{
		many: false, `rules: [{host: "*.test"}]`: true, `rules: [{host: a.test}], tls: [{hosts: ["*.test"]}]`: true,
	} {
		if o := rules.ForCache(decode(t, rules, Ingress, "team", "", spec)); (o.Hosts != nil) != kept {
			t.Errorf("%.60s: keeps %q", spec, o.Hosts)
		}
	}
}

// A webhook that fails open must answer in time, so what would cost the product of two lists is taken for the worst.
func TestAPaddedObjectStandsForTheMost(t *testing.T) {
	list := func(format string, count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	for _, test := range []struct {
		kind       Kind
		spec, want string
	}{
		{VirtualService, "gateways: [g], hosts: " + list("h%d.test", 200) + ", http: " + list("{match: [{uri: {exact: /%d}}]}", 200), "h0.test"},
		{VirtualService, "gateways: [g], hosts: " + list(`"*.%d.test"`, 101), "*"},
		{VirtualService, `hosts: ["*"], gateways: ` + list("g%d", 65), "*"},
		{IstioGateway, "servers: [{hosts: " + list("h%d.test", 1001) + "}]", "*"},
		{Ingress, "rules: " + list("{host: a.%d.test}", 101) + ", tls: [{hosts: " + list(`"*.%d.test"`, 101) + "}], defaultBackend: {}", "*.0.test"},
	} {
		rules := testRules(t)
		uses := rules.NewUses(nil, decode(t, rules, test.kind, "team", "", test.spec))
		if !slices.ContainsFunc(uses, func(use domains.Use) bool { return use.Host == test.want && len(use.Paths) == 1 }) {
			t.Errorf("%s %.60s: it does not use %s as a whole", test.kind, test.spec, test.want)
		}
	}
}
