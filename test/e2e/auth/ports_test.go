package auth

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestARulesPortsFollowTheGatewaysService(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.gateway("public", anyHost+", {name: inner, protocol: HTTP, port: 81, allowedRoutes: {namespaces: {from: All}}}")
	s.route("web", "hostnames: [ports.test]")
	policy := suite.Create(t, s.policy("web", "web", "rules: [{ports: [80]}], "+keys)).Admitted(t)
	wantLeftOut := func(leftOut ...string) {
		t.Helper()
		wantCondition(t, policy, "Ready", "Ready")
		e2e.Eventually(t, func() error {
			rules, _, _ := unstructured.NestedSlice(senderOf(t, policy).Object, "spec", "rules")
			if got := stringsAt(rules[0].(map[string]any)["to"].([]any)[0], "operation", "notPorts"); !slices.Equal(got, leftOut) {
				return fmt.Errorf("the check leaves out the ports %v, want %v", got, leftOut)
			}
			return nil
		})
	}
	mapPorts := func(main, inner int) *unstructured.Unstructured {
		return s.apply(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: public-istio}, spec: {clusterIP: None,
			selector: {gateway.networking.k8s.io/gateway-name: public},
			ports: [{name: main, port: 80, targetPort: %d}, {name: inner, port: 81, targetPort: %d}]}}`, s.edge, main, inner)
	}

	wantLeftOut("81")
	mapPorts(8080, 8081)
	wantLeftOut("81", "8081")
	wantAnswer(t, "GET http://ports.test:81/", "is open")
	service := mapPorts(81, 8081)
	wantLeftOut()
	wantAnswer(t, "GET http://ports.test:81/", "judged by AuthPolicy "+s.app+"/web")
	suite.Delete(t, service)
	wantLeftOut("81")

	t.Log("so do those of a policy that is only in a file")
	suite.Delete(t, policy)
	mapPorts(8080, 8081)
	file := filepath.Join(t.TempDir(), "policy.json")
	manifest, err := s.policy("web", "web", "rules: [{ports: [80]}], "+keys).MarshalJSON()
	e2e.Must(t, errors.Join(err, os.WriteFile(file, manifest, 0o600)))
	e2e.Contains(t, command(t, "check", "--cluster", "--show-generated", file), `"8081"`)
}
