//go:build authorino && linux

package authorino

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// Each test here first shows what Authorino does with a faulty scheme in an AuthConfig that is written by hand, and then
// what hostwarden says of the same scheme in a policy.

// byHand gives Authorino a scheme for a host, with no hostwarden in between.
func (tm team) byHand(host, scheme string) *unstructured.Unstructured {
	tm.t.Helper()
	return suite.Create(tm.t, e2e.Object(tm.t, `{apiVersion: authorino.kuadrant.io/v1beta3, kind: AuthConfig,
 metadata: {name: %s, namespace: %s}, spec: {hosts: [%[1]s], %[3]s}}`, host, tm.namespace, scheme)).Admitted(tm.t)
}

// admission returns what the team's policy would be told if it had a scheme. The policy must exist.
func (tm team) admission(scheme string) e2e.Result {
	policy := e2e.Object(tm.t, policyTemplate, tm.name, tm.namespace, tm.ownRoute(), scheme)
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": policy.Object["spec"]}})
	e2e.Must(tm.t, err)
	return suite.Write(tm.t, "", policy, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Patch(tm.t.Context(), policy.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

func TestPatternsThatLetAWrongUserIn(t *testing.T) {
	const (
		isAdmin = "{selector: auth.identity.metadata.labels.group, operator: eq, value: admin}"
		isGet   = "{selector: request.method, operator: eq, value: GET}"
		both    = "patterns: {both: [" + isAdmin + ", " + isGet + "]}, "
	)
	rule := func(pattern, when string) string {
		return fmt.Sprintf("authorization: {admins: {when: [%s], patternMatching: {patterns: [%s]}}}", when, pattern)
	}
	s := newSite(t, "", nil)
	owner := s.team("user").route("/", "api.x.test").policy(keys("user")).await("Enforced")
	for i, tc := range []struct {
		name, faulty string
		// corrected is what the author meant. One of refusal and warning is what hostwarden says of the faulty scheme.
		corrected, refusal, warning string
	}{
		{
			name: "a pattern with no name", refusal: `patterns[""]`,
			faulty: `patterns: {"": [` + isGet + "]}, " + rule(isAdmin, ""), corrected: "patterns: {get: [" + isGet + "]}, " + rule(isAdmin, ""),
		},
		{
			name: "a misspelt key under all", refusal: `all[0]: has the key "operater"`,
			faulty: rule("{all: ["+strings.Replace(isAdmin, "operator", "operater", 1)+"]}", ""), corrected: rule("{all: ["+isAdmin+"]}", ""),
		},
		{
			name: "a misspelt key under any", refusal: `any[0]: has the key "predicates"`,
			faulty: rule(isAdmin, `{any: [{predicates: "true"}]}`), corrected: rule(isAdmin, `{any: [{predicate: "true"}]}`),
		},
		{
			name: "an empty any", refusal: "all[0].any: is no list, or an empty one",
			faulty: rule("{all: [{any: []}]}", ""), corrected: rule("{all: [{any: ["+isAdmin+"]}]}", ""),
		},
		{
			name: "an empty predicate", refusal: "all[0].predicate: is missing or empty",
			faulty: rule(`{all: [{predicate: ""}]}`, ""), corrected: rule(`{all: [{predicate: "false"}]}`, ""),
		},
		{
			name: "a patternRef of several items under any", refusal: "any[0].patternRef: names a pattern of several items",
			faulty: both + rule("{any: [{patternRef: both}]}", ""), corrected: both + rule("{any: [{all: [{patternRef: both}]}]}", ""),
		},
		{
			name: "a when that cannot be evaluated", warning: "skips the rule",
			faulty:    rule(isAdmin, `{predicate: "request.headers['x-tier'] != 'free'"}`),
			corrected: rule(isAdmin, `{predicate: "!('x-tier' in request.headers) || request.headers['x-tier'] != 'free'"}`),
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tm := owner.in(t)
			faulty, corrected := call{host: fmt.Sprint("faulty", i, ".test")}, call{host: fmt.Sprint("corrected", i, ".test")}
			tm.byHand(faulty.host, keys("user")+", "+tc.faulty)
			tm.byHand(corrected.host, keys("user")+", "+tc.corrected)
			tm.eventually(faulty.with("user"), http.StatusOK)
			tm.eventually(corrected.with("user"), http.StatusForbidden)

			tm.admission(keys("user") + ", " + tc.corrected).Admitted(t)
			result := tm.admission(keys("user") + ", " + tc.faulty)
			if tc.refusal != "" {
				result.Refused(t, tc.refusal)
			} else {
				result.Admitted(t, tc.warning)
			}
		})
	}
}

func TestSchemesThatStopOtherTeamsEdits(t *testing.T) {
	answer := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(slow.Close)
	issuer := func(timeout int) string { return fmt.Sprintf("{jwt: {issuerUrl: %q, timeout: %d}}", slow.URL, timeout) }
	for _, tc := range []struct {
		name, scheme, refusal string
		// release ends the wait, if deleting the AuthConfig does not.
		release func()
	}{
		{
			name: "a value that is no string", refusal: "all[0].value: is no string", release: func() {},
			scheme: anonymous + ", authorization: {a: {patternMatching: {patterns: [{all: [{selector: x, operator: eq, value: true}]}]}}}",
		},
		{
			name: "no timeout", refusal: "jwt.timeout: lets Authorino wait for ever", release: func() { close(answer) },
			scheme: "authentication: {sso: " + issuer(0) + "}",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newSite(t, "", nil)
			api := call{host: "api.x.test"}
			victim := s.team("old", "new").route("/", api.host).policy(keys("old")).await("Enforced")
			victim.admission(tc.scheme).Refused(t, tc.refusal)
			victim.admission("authentication: {a: "+issuer(20_000)+", b: "+issuer(20_000)+"}").Refused(t, "may wait 40000 ms")

			faulty := s.team().byHand("faulty.test", tc.scheme)
			victim.policy(keys("new")).await("Accepted")
			// This outlasts Authorino's default timeout.
			e2e.Consistently(t, 4*settling, func() error { return s.answers(api.with("old"), http.StatusOK) })
			e2e.Must(t, not(victim.holds("Enforced"), "the edit is Enforced, though the old key works"))

			suite.Delete(t, faulty)
			tc.release()
			s.eventually(api.with("new"), http.StatusOK)
			s.want(api.with("old"), http.StatusUnauthorized)
		})
	}
}

func TestAllNamespacesIsForThePlatform(t *testing.T) {
	scheme := strings.Replace(keys("foreign"), "apiKey: {", "apiKey: {allNamespaces: true, ", 1)
	const refusal = "allNamespaces: reads other teams' Secrets"
	for name, named := range map[string]bool{"no namespace is named": false, "one namespace is named": true} {
		t.Run(name, func(t *testing.T) {
			namespace, values := suite.Namespace(t), []string(nil)
			if named {
				values = []string{"platformNamespaces={" + namespace + "}"}
			}
			s := newSite(t, "", values)
			s.team("foreign")
			tenant := s.team().route("/", "tenant.x.test").policy(keys("foreign")).await("Enforced")
			s.want(call{host: "tenant.x.test"}.with("foreign"), http.StatusUnauthorized)
			tenant.byHand("faulty.test", scheme)
			s.eventually(call{host: "faulty.test"}.with("foreign"), http.StatusOK)
			tenant.admission(scheme).Refused(t, refusal)

			platform := team{s, namespace, "app"}.route("/", "sso.x.test").policy(keys("foreign")).await("Enforced")
			if !named {
				platform.admission(scheme).Refused(t, refusal)
				return
			}
			platform.policy(scheme).await("Enforced")
			s.want(call{host: "sso.x.test"}.with("foreign"), http.StatusOK)
		})
	}
}

func TestADeletedKeyStopsWorkingOnlyWithAuthorinosLabel(t *testing.T) {
	s := newSite(t, "", nil)
	watched, unwatched := call{host: "api.x.test"}.with("watched"), call{host: "faulty.test"}.with("unwatched")
	tm := s.team("watched").route("/", watched.host).policy(keys("watched")).await("Enforced")
	suite.MustApply(t, `{apiVersion: v1, kind: Secret, stringData: {api_key: unwatched},
 metadata: {name: unwatched, namespace: %s, labels: {group: unwatched}}}`, tm.namespace)
	scheme := strings.Replace(keys("unwatched"), ", "+watchedLabel, "", 1)
	tm.byHand(unwatched.host, scheme)
	s.eventually(unwatched, http.StatusOK)
	s.want(watched, http.StatusOK)

	suite.MustKubectl(t, "", "delete", "secret", "unwatched", "watched", "-n", tm.namespace)
	s.eventually(watched, http.StatusUnauthorized)
	e2e.Consistently(t, settling, func() error { return s.answers(unwatched, http.StatusOK) })

	tm.admission(keys("watched")).Admitted(t)
	tm.admission(scheme).Admitted(t, "keeps working after it is deleted")
}
