//go:build authorino && linux

package authorino

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	anonymous = "authentication: {everyone: {anonymous: {}}}"
	// watchedLabel is on the Secrets whose changes Authorino sees.
	watchedLabel = "authorino.kuadrant.io/managed-by: authorino"
)

// keys is a scheme that takes the API key of one group.
func keys(group string) string {
	return fmt.Sprintf("authentication: {keys: {apiKey: {selector: {matchLabels: {group: %s, %s}}}, "+
		"credentials: {authorizationHeader: {prefix: APIKEY}}}}", group, watchedLabel)
}

// site is a new Authorino, hostwarden, and the Gateway "edge" in a namespace of its own.
type site struct {
	t          *testing.T
	platform   string
	address    string
	deployment *cluster.Deployment
}

func newSite(t *testing.T, listener string, values []string, authorinoArgs ...string) *site {
	t.Helper()
	s := &site{t: t, platform: suite.Namespace(t), address: cluster.FreeAddress()}
	t.Cleanup(func() {
		_, err := suite.Kubectl(context.Background(), "", "delete", "--all", "--all-namespaces", "--wait=false",
			"authpolicies.hostwarden.io,httproutes,gateways,authconfigs,authorizationpolicies,envoyfilters")
		e2e.Must(t, err)
	})
	_, port, _ := net.SplitHostPort(s.address)
	// Its command line has no flag for the kubeconfig.
	t.Setenv("KUBECONFIG", suite.Kubeconfig)
	authorino, err := cluster.StartProcess(filepath.Join(t.TempDir(), "authorino.log"), os.Getenv("HOSTWARDEN_AUTHORINO"),
		append([]string{"server", "--ext-auth-grpc-port=" + port, "--allow-superseding-host-subsets", "--kube-client-qps=200"}, authorinoArgs...)...)
	e2e.Must(t, err)
	t.Cleanup(authorino.Kill)
	e2e.Must(t, authorino.WaitFor(t.Context(), func() error {
		_, err := check(t.Context(), s.address, call{host: "nobody.test"})
		return err
	}))
	s.deployment = suite.Serve(t, cluster.Options{Features: "auth", Values: values})
	suite.MustApply(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: %s}, spec: {gatewayClassName: istio,
 listeners: [{name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}, %s}]}}`, s.platform, listener)
	return s
}

// team is a namespace with a route and a policy of one name.
type team struct {
	*site
	namespace, name string
}

// also returns the team with another name for its route and policy. Only within one namespace may a host have a policy of
// its own under a protected route's wildcard.
func (tm team) also(name string) team {
	tm.name = name
	return tm
}

// team makes a namespace with an API key for each group, whose value is the group's name.
func (s *site) team(groups ...string) team {
	tm := team{s, suite.Namespace(s.t), "app"}
	tm.addKeys(groups...)
	return tm
}

// in returns the team for use in a subtest.
func (tm team) in(t *testing.T) team {
	s := *tm.site
	s.t = t
	return team{&s, tm.namespace, tm.name}
}

func (tm team) addKeys(groups ...string) {
	for _, group := range groups {
		suite.MustApply(tm.t, `{apiVersion: v1, kind: Secret, stringData: {api_key: %s},
 metadata: {name: %[1]s, namespace: %s, labels: {group: %[1]s, %[3]s}}}`, group, tm.namespace, watchedLabel)
	}
}

func (tm team) route(path string, hosts ...string) team {
	tm.t.Helper()
	suite.MustApply(tm.t, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s, namespace: %s},
 spec: {parentRefs: [{name: edge, namespace: %s}], hostnames: ["%s"], rules: [{matches: [{path: {value: %s}}]}]}}`,
		tm.name, tm.namespace, tm.platform, strings.Join(hosts, `", "`), path)
	return tm
}

// policyTemplate takes the name, the namespace, the target and the scheme.
const policyTemplate = `{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %s, namespace: %s},
 spec: {targetRef: {%s}, authScheme: {%s}}}`

func (tm team) tryPolicy(target, scheme string) error {
	return suite.ApplyYAML(tm.t.Context(), fmt.Sprintf("---\n"+policyTemplate, tm.name, tm.namespace, target, scheme))
}

func (tm team) ownRoute() string { return "kind: HTTPRoute, name: " + tm.name }

// policy keeps trying, since admission may not have seen the last change of a route.
func (tm team) policy(scheme string) team {
	tm.t.Helper()
	e2e.Eventually(tm.t, func() error { return tm.tryPolicy(tm.ownRoute(), scheme) })
	return tm
}

func (tm team) deletePolicy() {
	suite.MustKubectl(tm.t, "", "delete", "authpolicies.hostwarden.io", tm.name, "-n", tm.namespace)
}

// holds returns nil if a condition is true for the policy's current generation.
func (tm team) holds(condition string) error {
	obj, err := suite.Get(tm.t, e2e.Object(tm.t, policyTemplate, tm.name, tm.namespace, "", ""))
	e2e.Must(tm.t, err)
	policy, err := cluster.Convert[struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}](obj)
	e2e.Must(tm.t, err)
	if c := meta.FindStatusCondition(policy.Status.Conditions, condition); c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != obj.GetGeneration() {
		return fmt.Errorf("at generation %d, %s is %v", obj.GetGeneration(), condition, c)
	}
	return nil
}

// await returns at the first moment at which a condition holds, so that what follows tests its truth.
func (tm team) await(condition string) team {
	tm.t.Helper()
	var last error
	if wait.PollUntilContextTimeout(tm.t.Context(), 2*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		last = tm.holds(condition)
		return last == nil, nil
	}) != nil {
		tm.t.Fatalf("gave up waiting: %v", last)
	}
	return tm
}

func (s *site) answers(c call, statuses ...int) error {
	status, err := check(s.t.Context(), s.address, c)
	if err == nil && !slices.Contains(statuses, status) {
		err = fmt.Errorf("%+v gets %d, want one of %v", c, status, statuses)
	}
	return err
}

// want requires an answer now, and eventually soon.
func (s *site) want(c call, statuses ...int) {
	s.t.Helper()
	if err := s.answers(c, statuses...); err != nil {
		s.t.Error(err)
	}
}

func (s *site) eventually(c call, statuses ...int) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error { return s.answers(c, statuses...) })
}

// refusals has 402, which is one team's own code for a missing key.
var refusals = []int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound}

// neverAdmits repeats some calls until the test ends, and fails it if one is let through.
func (s *site) neverAdmits(calls ...call) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			for _, c := range calls {
				if err := s.answers(c, refusals...); err != nil && ctx.Err() == nil {
					s.t.Errorf("for a moment, %v", err)
					cancel()
				}
			}
		}, 2*time.Millisecond)
	})
	s.t.Cleanup(func() { cancel(); wg.Wait() })
}
