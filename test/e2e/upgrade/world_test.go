// Package upgrade tests the checkout on what the releases have stored, and with the build tag "history"
// beside the releases themselves.
package upgrade

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// protected are requests that testdata/world.yaml guards.
var protected = []e2e.Protected{
	{Gateway: "gateways/public", Host: "api.corp.test", Path: "/v1/toys", Authentication: "customers", Route: "shop.api.0"},
	{Gateway: "gateways/public", Host: "admin.corp.test", Path: "/users/7", Authentication: "admins"},
	{Gateway: "gateways/office", Host: "admin.office.test", Path: "/users/7", Authentication: "admins"},
	{Gateway: "gateways/office", Host: "wiki.office.test", Path: "/", Authentication: "staff"},
	{Gateway: "gateways/public", Host: "drafts.corp.test", Path: "/", Authentication: "authors"},
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	e2e.Must(t, err)
	return "---\n" + string(text)
}

// guard returns a route on the Gateway "public" and its policy, in the namespace blog, and a request
// that they protect.
func guard(name, host string) (manifests string, request e2e.Protected) {
	return fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %[1]s, namespace: blog},
 spec: {parentRefs: [{name: public, namespace: gateways}], hostnames: [%[2]s]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %[1]s, namespace: blog},
 spec: {targetRef: {kind: HTTPRoute, name: %[1]s}, authScheme: {authentication: {%[1]s: {apiKey: {selector: {matchLabels: {group: %[1]s, authorino.kuadrant.io/managed-by: authorino}}}}}}}}
`, name, host), e2e.Protected{Gateway: "gateways/public", Host: host, Path: "/", Authentication: name}
}

// awaitMigration waits until every generated object has the checkout's form.
func awaitMigration(t *testing.T, s *e2e.Suite) {
	t.Helper()
	const marks = `jsonpath={range .items[*]}{.metadata.name},{.metadata.annotations.hostwarden\.io/digest},` +
		`{.metadata.annotations.hostwarden\.io/upgrading} {end}`
	e2e.Eventually(t, func() error {
		for object := range strings.FieldsSeq(s.MustKubectl(t, "", "get", "authconfigs,authorizationpolicies,envoyfilters", "-A", "-o", marks)) {
			if fields := strings.Split(object, ","); fields[1] == "" || fields[2] != "" {
				return fmt.Errorf("%s is not migrated", fields[0])
			}
		}
		return nil
	})
}

// awaitReason waits until a policy's Accepted condition, at its current generation, has a reason.
func awaitReason(t *testing.T, s *e2e.Suite, namespace, name, reason string) {
	t.Helper()
	const accepted = `.status.conditions[?(@.type=="Accepted")]`
	e2e.Eventually(t, func() error {
		var generation, observed, got string
		out := s.MustKubectl(t, "", "get", "authpolicies.hostwarden.io", name, "-n", namespace,
			"-o", "jsonpath={.metadata.generation} {"+accepted+".observedGeneration} {"+accepted+".reason}")
		if _, _ = fmt.Sscan(out, &generation, &observed, &got); generation != observed || got != reason {
			return fmt.Errorf("AuthPolicy %s/%s has generation, observedGeneration and reason %q, want %s", namespace, name, out, reason)
		}
		return nil
	})
}
