package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
)

func TestRequestsOfProxiesAndIngresses(t *testing.T) {
	proxy := func(name, spec string) string {
		return "{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: " + name + "}, spec: {" + spec + "}}"
	}
	ingress := func(name, host, pathType, path string) string {
		return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s}, spec: {ingressClassName: nginx, "+
			"rules: [{host: %q, http: {paths: [{pathType: %s, path: %q}]}}]}}", name, host, pathType, path)
	}
	src := offlinetest.Files(t,
		proxy("root", "virtualhost: {fqdn: shop.test}, routes: [{}], includes: [{name: cart, conditions: [{prefix: /cart}]}, "+
			"{name: canary, conditions: [{prefix: /cart}, {header: {name: x-canary, present: true}}]}]"),
		proxy("cart", "routes: [{conditions: [{prefix: /items}]}]"), proxy("canary", "routes: [{conditions: [{prefix: /items/new}]}]"),
		ingress("blog", "blog.test", "Prefix", "/"), ingress("posts", "blog.test", "Prefix", "/posts"), ingress("feed", "blog.test", "Exact", "/posts/feed"),
		ingress("wide", "*.blog.test", "Prefix", "/"), ingress("debug", "", "Prefix", "/debug"),
		strings.Replace(ingress("staff", "blog.test", "Prefix", "/staff"), "name: staff", "name: staff, annotations: {nginx.ingress.kubernetes.io/auth-url: u}", 1),
		offlinetest.Object("Route team/route", "host: route.test, path: /a"),
		offlinetest.Object("VirtualService team/mesh", "hosts: [istio.test], gateways: [classic], http: [{match: [{uri: {prefix: /a}}], delegate: {name: part}}, {}]"),
		offlinetest.Object("VirtualService team/part", "http: [{}]"), offlinetest.RouteIn("team", "far", "far.test", "/"),
		offlinetest.Gateway, offlinetest.Route("api", "api.test"), offlinetest.Policy("api", "api"))
	for address, want := range map[string]string{
		"shop.test/":                          "open root",
		"shop.test/cart/items/7":              "open cart",
		"shop.test/cart/items/new":            "open cart canary?",
		"shop.test/cart/items/new X-Canary:1": "open canary",
		"blog.test/posts/7":                   "open posts",
		"blog.test/postscript":                "open blog",
		"blog.test/posts/feed":                "open feed",
		"a.blog.test/":                        "open wide",
		"a.b.blog.test/":                      "not-served",
		"blog.test/staff":                     "external staff",
		"route.test/a/b":                      "open route",
		"route.test/b":                        "not-served",
		"istio.test/a":                        "open part",
		"istio.test/b":                        "open mesh",
		"far.test/":                           "unknown far",
		"other.test/debug":                    "open debug",
		"http://api.test/debug":               "checked api",
	} {
		words := strings.Fields(address)
		out, err := Request(src.Load(t.Context()), "GET", words[0], words[1:]...)
		if err != nil {
			t.Fatal(err)
		}
		got := string(out.Verdict)
		for _, served := range slices.Concat(out.Routes, out.Others) {
			got += " " + served.Route.Name + map[bool]string{true: "?"}[served.Conditional]
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
