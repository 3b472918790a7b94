package upgrade

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// releasesWithOptions have a second record, with optionValues. 0.1.0 has none of those.
func releasesWithOptions() []tools.Release { return tools.Releases()[1:] }

func optionValues() []string {
	return []string{"auth.gatewayFilter=true", "fqdn.hostKinds={HTTPProxy,Ingress,HTTPRoute}"}
}

func optionalCRDs() []cluster.CRD { return append(cluster.NeighbourCRDs(), cluster.EnvoyFilters) }

func edgeRoute(t *testing.T, namespace, name, host string) *unstructured.Unstructured {
	return e2e.Object(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: %s},
		spec: {parentRefs: [{name: edge, namespace: platform}], hostnames: [%s]}}`, namespace, name, host)
}

// awaitSharedHost plays Authorino until every policy is enforced, and the EnvoyFilter leads each team's route to its own scheme.
func awaitSharedHost(t *testing.T, s *e2e.Suite) {
	t.Helper()
	want := map[string]string{"status.health.0": "everyone", "orders.v1.0": "keys", "backoffice.admin.0": "admins"}
	e2e.Eventually(t, func() error {
		schemes := loadAuthConfigs(t, s)
		const keys = `jsonpath={range .items[*].spec.configPatches[*]}{.match.routeConfiguration.vhost.route.name}=` +
			`{.patch.value.typed_per_filter_config.envoy\.filters\.http\.ext_authz.check_settings.context_extensions.host} {end}`
		got := map[string]string{}
		for pair := range strings.FieldsSeq(s.MustKubectl(t, "", "get", "envoyfilters", "-n", "platform", "-o", keys)) {
			if route, key, _ := strings.Cut(pair, "="); want[route] != "" && key != "" {
				got[route] = schemes[key]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("the scheme of each route (-want +got):\n%s", diff)
		}
		_, err := s.Kubectl(t.Context(), "", "wait", "authpolicies.hostwarden.io", "--all", "-A", "--for=condition=Enforced", "--timeout=0")
		return err
	})
}

// loadAuthConfigs reports every AuthConfig as ready, and returns the name of the authentication for each host.
func loadAuthConfigs(t *testing.T, s *e2e.Suite) map[string]string {
	var list struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				Hosts          []string
				Authentication map[string]json.RawMessage
			}
		}
	}
	e2e.Must(t, json.Unmarshal([]byte(s.MustKubectl(t, "", "get", "authconfigs", "-A", "-o", "json")), &list))
	schemes := map[string]string{}
	for _, config := range list.Items {
		for _, host := range config.Spec.Hosts {
			schemes[host] = strings.Join(slices.Sorted(maps.Keys(config.Spec.Authentication)), ",")
		}
		hosts, err := json.Marshal(config.Spec.Hosts)
		e2e.Must(t, err)
		// It may be gone by now; the next round sees what is there.
		_, _ = s.Kubectl(t.Context(), "", "patch", "authconfig", config.Metadata.Name, "-n", config.Metadata.Namespace,
			"--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status":{
			"conditions":[{"type":"Ready","status":"True","reason":"Reconciled"}],
			"summary":{"ready":true,"hostsReady":%s,"numHostsReady":"1/1","festivalWristbandEnabled":false,
				"numAuthorizationPolicies":0,"numIdentitySources":1,"numMetadataSources":0,"numResponseItems":0}}}`, hosts))
	}
	return schemes
}

func TestOpensWhatTheOptionsStored(t *testing.T) {
	for _, release := range releasesWithOptions() {
		t.Run(release.Version, func(t *testing.T) { seeded(t, release.Version+"-options", optionalCRDs()...).testOptions(t) })
	}
}

func (o opened) testOptions(t *testing.T) {
	o.Serve(t, cluster.Options{Values: optionValues()})

	t.Run("hosts", func(t *testing.T) {
		o.Create(t, edgeRoute(t, "status", "thief", "www.example.com")).Refused(t, "is held by HTTPRoute orders/web")
		o.Create(t, edgeRoute(t, "status", "thief", "sale.example.com")).Refused(t, "is reserved for HTTPRoute orders/sale")
		o.Create(t, edgeRoute(t, "wiki", "thief", "api.corp.example")).Refused(t, "DomainGrant")
		o.Create(t, edgeRoute(t, "status", "guest", "api.corp.example")).Admitted(t)
	})
	t.Run("a shared host", func(t *testing.T) {
		for namespace, name := range map[string]string{"platform": "floor", "status": "health", "orders": "v1", "backoffice": "admin"} {
			o.MustKubectl(t, "", "patch", "authpolicies.hostwarden.io", name, "-n", namespace, "--type=merge",
				"-p", `{"spec":{"authScheme":{"response":{"unauthenticated":{"code":403}}}}}`)
			awaitReason(t, o.Suite, namespace, name, "Accepted")
		}
		o.PlayAuthorino(t)
		awaitMigration(t, o.Suite)
		awaitSharedHost(t, o.Suite)
		for _, was := range o.ofKind("AuthConfig") {
			if now, err := o.Get(t, was); err != nil || now.GetUID() != was.GetUID() {
				t.Errorf("%s %s was not kept: %v", was.GetKind(), was.GetName(), err)
			}
		}
	})
	t.Run("a chosen Secret", func(t *testing.T) {
		o.Patch(t, o.ofKind("BuildConfig")[0], `{"spec": {"source": {"git": {"uri": "https://stranger.example/app"}}}}`).
			Admitted(t, `removed the source secret "git"`)
	})
}
