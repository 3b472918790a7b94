package auth

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

var suite e2e.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Main(m, cluster.AuthPolicies, cluster.Gateways, cluster.HTTPRoutes, cluster.AuthorizationPolicies, cluster.AuthConfigs, cluster.EnvoyFilters,
		cluster.GRPCRoutes, cluster.ListenerSets))
}

var configs, checks, filters = generated.Config.Resource(), generated.Check.Resource(), generated.Filter.Resource()

const (
	keys    = "authScheme: {authentication: {keys: {apiKey: {selector: {matchLabels: {app: toystore, authorino.kuadrant.io/managed-by: authorino}}}}}}"
	anyHost = "{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}"
	// pathGap is the warning for paths that leave some of the target out.
	pathGap = "pathNormalization"
	// keyAlone stands for the hosts of an AuthConfig that lists only its lookup key.
	keyAlone = "an AuthConfig without host names"
)

func serve(t *testing.T, args ...string) *cluster.Deployment {
	t.Helper()
	return serveWith(t, cluster.Options{Features: "auth", Proxied: true, Args: args})
}

// serveWith also removes what a replica wrote in its last moments, which the next test's would
// otherwise find and delete.
func serveWith(t *testing.T, opts cluster.Options) *cluster.Deployment {
	t.Helper()
	t.Cleanup(func() {
		_, err := suite.Kubectl(context.Background(), "", "delete", "authorizationpolicies,authconfigs,envoyfilters", "--all-namespaces", "--wait=false",
			"-l", "app.kubernetes.io/managed-by=hostwarden")
		e2e.Must(t, err)
	})
	return suite.Serve(t, opts)
}

// site is a namespace for routes and one for Gateways, which holds the Gateway "public".
type site struct {
	t         *testing.T
	app, edge string
}

func newSite(t *testing.T) site {
	t.Helper()
	s := site{t, suite.Namespace(t), suite.Namespace(t)}
	s.gateway("public", anyHost)
	// Hosts are cluster-wide, so nothing that has one may outlive its test.
	t.Cleanup(func() {
		for _, resource := range []schema.GroupVersionResource{index.AuthPolicyResource(), index.RouteResource(), index.GRPCRouteResource(), index.ListenerSetResource(), filters, checks, configs} {
			for _, namespace := range []string{s.app, s.edge} {
				e2e.Must(t, suite.Dynamic.Resource(resource).Namespace(namespace).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
			}
		}
	})
	return s
}

func (s site) apply(format string, args ...any) *unstructured.Unstructured {
	s.t.Helper()
	obj := e2e.Object(s.t, format, args...)
	e2e.Must(s.t, suite.Apply(s.t.Context(), obj))
	return obj
}

func (s site) gateway(name, listeners string) {
	s.t.Helper()
	s.apply("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: %s, name: %s}, spec: {gatewayClassName: istio, listeners: [%s]}}",
		s.edge, name, listeners)
}

// route applies a route, which attaches to "public" unless other Gateways are named.
func (s site) route(name, spec string, gateways ...string) *unstructured.Unstructured {
	s.t.Helper()
	if gateways == nil {
		gateways = []string{"public"}
	}
	var parents []string
	for _, gateway := range gateways {
		parents = append(parents, fmt.Sprintf("{namespace: %s, name: %q}", s.edge, gateway))
	}
	return s.apply("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: %s}, spec: {parentRefs: [%s], %s}}",
		s.app, name, strings.Join(parents, ", "), spec)
}

// policy returns a policy that is not yet stored. Its target is "Kind/name", or a route's name.
func (s site) policy(name, target, spec string) *unstructured.Unstructured {
	s.t.Helper()
	namespace, kind := s.app, "HTTPRoute"
	if gateway, ok := strings.CutPrefix(target, "Gateway/"); ok {
		namespace, kind, target = s.edge, "Gateway", gateway
	}
	return e2e.Object(s.t, "{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {namespace: %s, name: %s}, spec: {targetRef: {kind: %s, name: %s}, %s}}",
		namespace, name, kind, target, spec)
}

// guard stores a route for one host and a policy, both of one name.
func (s site) guard(name, host string) *unstructured.Unstructured {
	s.t.Helper()
	s.route(name, "hostnames: ["+host+"]")
	return suite.Create(s.t, s.policy(name, name, keys)).Admitted(s.t)
}

// objectsOf lists the objects of one resource that name a policy as their owner.
func objectsOf(t *testing.T, resource schema.GroupVersionResource, policy *unstructured.Unstructured) []unstructured.Unstructured {
	t.Helper()
	list, err := suite.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=hostwarden"})
	e2e.Must(t, err)
	return slices.DeleteFunc(list.Items, func(obj unstructured.Unstructured) bool {
		return obj.GetAnnotations()["hostwarden.io/policy"] != policy.GetNamespace()+"/"+policy.GetName()
	})
}

func one(t *testing.T, resource schema.GroupVersionResource, policy *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	objects := objectsOf(t, resource, policy)
	if len(objects) != 1 {
		t.Fatalf("%s has %d %s, want one", policy.GetName(), len(objects), resource.Resource)
	}
	return &objects[0]
}

func configOf(t *testing.T, policy *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	return one(t, configs, policy)
}

func senderOf(t *testing.T, policy *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	return one(t, checks, policy)
}

// objects sums up a policy's objects.
type objects struct {
	// Hosts are the AuthConfig's host names, joined by spaces.
	Hosts string
	// Rules holds "gateway [hosts] [methods] [paths]" for each rule that sends requests to Authorino.
	Rules []string
}

// plain is what a route for one exact host comes to on the Gateway "public".
func plain(host string) objects {
	return objects{host, []string{fmt.Sprintf("public [%s %[1]s:*] [] []", host)}}
}

func stringsAt(fields any, path ...string) []string {
	values, _, _ := unstructured.NestedStringSlice(fields.(map[string]any), path...)
	return values
}

func compareObjects(t *testing.T, policy *unstructured.Unstructured, want objects) error {
	var got objects
	for _, config := range objectsOf(t, configs, policy) {
		got.Hosts += strings.Join(slices.DeleteFunc(stringsAt(config.Object, "spec", "hosts"), func(host string) bool { return strings.Contains(host, "/") }), " ")
		if got.Hosts == "" {
			got.Hosts = keyAlone
		}
	}
	got.Rules = rulesOf(t, policy)
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		return fmt.Errorf("objects of %s (-want +got):\n%s", policy.GetName(), diff)
	}
	return nil
}

// rulesOf sums up the rules that send a policy's requests.
func rulesOf(t *testing.T, policy *unstructured.Unstructured) (summary []string) {
	for _, obj := range objectsOf(t, checks, policy) {
		targets, _, _ := unstructured.NestedSlice(obj.Object, "spec", "targetRefs")
		rules, _, _ := unstructured.NestedSlice(obj.Object, "spec", "rules")
		for _, rule := range rules {
			to, _ := rule.(map[string]any)["to"].([]any)
			for _, to := range to {
				text := fmt.Sprint(targets[0].(map[string]any)["name"], " ",
					stringsAt(to, "operation", "hosts"), stringsAt(to, "operation", "methods"), stringsAt(to, "operation", "paths"))
				if except := stringsAt(to, "operation", "notPaths"); except != nil {
					text += fmt.Sprint(" but ", except)
				}
				summary = append(summary, text)
			}
		}
	}
	return summary
}

func wantObjects(t *testing.T, policy *unstructured.Unstructured, want objects) {
	t.Helper()
	e2e.Eventually(t, func() error { return compareObjects(t, policy, want) })
}

// wantCondition waits for a reason, at the policy's current generation, and a message with every text.
func wantCondition(t *testing.T, policy *unstructured.Unstructured, name, reason string, texts ...string) *index.AuthPolicy {
	t.Helper()
	var p *index.AuthPolicy
	e2e.Eventually(t, func() error {
		obj, err := suite.Get(t, policy)
		e2e.Must(t, err)
		raw, err := obj.MarshalJSON()
		e2e.Must(t, err)
		p, err = index.Decode[index.AuthPolicy](raw)
		e2e.Must(t, err)
		got := p.Condition(name)
		if got.Reason != reason || (got.Status == metav1.ConditionTrue) != (reason == name) ||
			slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got.Message, text) }) {
			return fmt.Errorf("%s has %+v, want reason %s and %q", p.Name, got, reason, texts)
		}
		return nil
	})
	return p
}

// report plays Authorino, for one report. With no reason it has loaded the AuthConfig.
func report(t *testing.T, policy *unstructured.Unstructured, reason string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if reason == "" {
			return suite.ReportReady(t.Context(), configOf(t, policy))
		}
		return suite.ReportConfig(t.Context(), configOf(t, policy), false, reason, nil)
	})
}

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

// wantQuiet waits until a policy's objects are all written, which without Authorino leaves only that to wait for.
func wantQuiet(t *testing.T, policy *unstructured.Unstructured) {
	t.Helper()
	wantCondition(t, policy, "Enforced", "HostsNotReady", "has not loaded")
}

// writes returns a replica's writes for the job, dry runs included, each as "METHOD resource".
func writes(r *cluster.Replica) []string {
	var list []string
	for _, request := range r.API.Writes() {
		method, path, _ := strings.Cut(request, " ")
		path, query, _ := strings.Cut(path, "?")
		if strings.Contains(query, "dryRun") {
			method = "TRY"
		}
		// The path is /apis/group/version/namespaces/namespace/resource/...
		if parts := strings.Split(path, "/"); len(parts) > 6 && (strings.HasPrefix(parts[6], "auth") || parts[6] == "envoyfilters") {
			list = append(list, method+" "+parts[6])
		}
	}
	return list
}

func wantMetric(t *testing.T, r *cluster.Replica, want float64, name string, labels ...string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if got := r.Metrics().Sum(name, labels...); got != want {
			return fmt.Errorf("%s%s is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}
