package auth

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// wantAnswer waits until explain says something of a request, by the stored objects.
func wantAnswer(t *testing.T, request, want string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if out := command(t, append([]string{"explain", "request"}, strings.Fields(request)...)...); !strings.Contains(out, want) {
			return fmt.Errorf("want %q for %s, got:\n%s", want, request, out)
		}
		return nil
	})
}

func TestRecipes(t *testing.T) {
	const (
		page, shop, plainShop = "docs/auth.md", " https://shop.corp.example", " http://shop.corp.example"
		checked, open         = "is checked\n", "is open"
		solver                = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: solver, namespace: shop}, spec: {
			parentRefs: [{name: shared, namespace: platform, sectionName: http}], hostnames: [shop.corp.example],
			rules: [{matches: [{path: {value: /.well-known/acme-challenge/x}}, {path: {value: /other}}]}]}}`
		cors = `{"spec": {"rules": [{"filters": [{"type": "CORS", "cors": {"allowOrigins": ["https://a.example"]}}]}]}}`
	)
	serve(t)
	suite.PlayAuthorino(t)
	for _, namespace := range []string{"platform", "shop"} {
		suite.MustApply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace)
	}
	for _, c := range []struct {
		heading string
		prepare func(*testing.T)
		answers map[string]string
	}{
		{"Protect a route", nil, map[string]string{"GET" + shop + "/cart": checked}},
		{"A public /health", nil, map[string]string{"GET" + shop + "/health": open, "GET" + shop + "/health/x": checked}},
		{"A public /health under a Gateway's policy", nil, map[string]string{"GET" + shop + "/health": "anonymous counts only where its when"}},
		{
			"CORS", func(t *testing.T) {
				suite.MustKubectl(t, "", "patch", "-n", "shop", "httproute", "web", "--type=merge", "-p", cors)
			},
			map[string]string{"OPTIONS" + shop + "/": open, "POST" + shop + "/": checked},
		},
		{"Redirect to HTTPS", nil, map[string]string{"GET" + plainShop + "/": open, "GET" + shop + "/": checked}},
		{
			"HTTP-01 under a Gateway's policy", func(t *testing.T) { suite.MustApply(t, solver) },
			map[string]string{
				"GET" + plainShop + "/.well-known/acme-challenge/x": open, "GET" + plainShop + "/other": checked,
				"GET" + shop + "/.well-known/acme-challenge/x": checked,
			},
		},
		{"A login redirect", nil, map[string]string{"GET" + shop + "/": checked}},
	} {
		t.Run(c.heading, func(t *testing.T) {
			t.Cleanup(func() {
				for _, namespace := range []string{"platform", "shop"} {
					_, err := suite.Kubectl(context.Background(), "", "delete", "--all", "-n", namespace,
						"authpolicies.hostwarden.io,httproutes,gateways.gateway.networking.k8s.io")
					e2e.Must(t, err)
				}
			})
			suite.MustKubectl(t, e2e.Manifests(t, page, "Set up"), "apply", "-f", "-")
			if c.prepare != nil {
				c.prepare(t)
			}
			// The caches may yet have to show the route, and the last recipe's end.
			e2e.Eventually(t, func() error {
				_, err := suite.Kubectl(t.Context(), e2e.Manifests(t, page, c.heading), "apply", "-f", "-")
				return err
			})
			suite.MustKubectl(t, "", "wait", "-A", "--all", "authpolicies.hostwarden.io", "--for=condition=Enforced", "--timeout=1m")
			for request, want := range c.answers {
				wantAnswer(t, request, want)
			}
			if c.heading == "Protect a route" {
				e2e.Contains(t, suite.MustShell(t, e2e.Blocks(t, page, c.heading)[0]), "condition met", checked)
			}
		})
	}
}
