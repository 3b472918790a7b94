package conformance

import (
	"slices"
	"strings"
	"testing"

	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	rbachttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/anypb"
)

const neighbouringGateway = `
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: exact, namespace: platform}
spec: {gatewayClassName: istio, listeners: [{name: web, port: 80, hostname: exact.test, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact, namespace: platform}
spec: {parentRefs: [{name: exact}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: exact, namespace: platform}
spec: {targetRef: {kind: Gateway, name: exact}, authScheme: {authentication: {keys: ` + apiKey + `}}}
`

// The Gateway "exact" is in the same namespace as "edge", and its policy has no wildcard.
func TestThePlainHostFilterSelectsOneGateway(t *testing.T) {
	w := parseWorld(t, readWorld(t, "testdata/spellings.yaml")+neighbouringGateway)
	for _, version := range []string{"1.22.0", "1.31.0"} {
		m := defaultMode
		m.proxy = version
		tr := run(t, w, m)
		tr.expect(t, "platform/exact", "80", "exact.test:1234", "/", "AuthPolicy platform/exact")
		for _, g := range tr.gateways {
			manager, want := g.server(80, "any.test").manager, g.Metadata.Name == "edge"
			strips, refuses := manager.GetStripAnyHostPort(), manager.HttpFilters[0].Name == "hostwarden.plain-host"
			if strips != want || refuses != want {
				t.Errorf("%s at %s: strips the port: %t, refuses odd hosts first: %t; want both %t", g.id(), version, strips, refuses, want)
			}
		}
	}
}

// This is the control for the other modes: it is a filter that closes the gap, and the suite sees the gap.
func TestWithoutAnyFilterAPortSkipsAWildcard(t *testing.T) {
	text := readWorld(t, "testdata/spellings.yaml")
	tr := run(t, parseWorld(t, text), mode{name: "plain", flags: exampleMode.flags})
	tr.expectAll(t, text)
	if tr.faults["a covered request is open"] == "" {
		t.Errorf("the suite finds no open request, only %v", tr.faults)
	}
}

func TestRouteKeysAreKeptFromOlderProxies(t *testing.T) {
	w := parseWorld(t, readWorld(t, "testdata/shared-host.yaml"))
	for version, keyed := range map[string]bool{"1.22.0": false, "1.26.8": false, "1.27.0": true, "1.30.1": true} {
		m := filterMode
		m.proxy = version
		tr := run(t, w, m)
		if keys := tr.counts["routes with a key"]; keys > 0 != keyed {
			t.Errorf("at %s, %d routes have a key", version, keys)
		}
		want := "denied or AuthPolicy platform/edge"
		if keyed {
			want = "AuthPolicy admin/console"
		}
		tr.expect(t, "platform/edge", "80", "api.corp.test", "/admin", want)
	}
}

func TestValidationGoesIntoTypedConfigs(t *testing.T) {
	empty, err := anypb.New(&rbachttpv3.RBAC{Rules: &rbacv3.RBAC{Policies: map[string]*rbacv3.Policy{"empty": {}}}})
	must(t, err)
	g := run(t, parseWorld(t, readWorld(t, "testdata/spellings.yaml")), defaultMode).gateways[0]
	manager := g.server(80, "any.test").manager
	manager.HttpFilters[0].ConfigType = &hcmv3.HttpFilter_TypedConfig{TypedConfig: empty}
	filters := g.chain(80, "any.test").Filters
	must(t, filters[len(filters)-1].GetTypedConfig().MarshalFrom(manager))
	for _, l := range g.listeners {
		if !slices.Contains(l.FilterChains, g.chain(80, "any.test")) {
			continue
		}
		if _, err := validateAll(l); err != nil && strings.Contains(err.Error(), "Policy.Permissions") {
			return
		}
	}
	t.Error("an RBAC policy with no permissions, two typed configs deep, is not refused")
}
