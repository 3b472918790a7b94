//go:build traffic

package traffic

import (
	"encoding/json"
	"errors"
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

// withHandWrittenCheck has Authorino judge *.hand.corp.example by the Host header, with no policy.
func withHandWrittenCheck(t *testing.T) {
	t.Helper()
	withGateway(t)
	team{t, "ops", "hand"}.route("/", "*.hand")
	apply(t, `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: hand, namespace: platform},
		spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: shared}], action: CUSTOM,
			provider: {name: kuadrant-authorization}, rules: [{to: [{operation: {hosts: ["*.hand.corp.example"]}}]}]}}`)
	e2e.Must(t, site.Settle(t.Context()))
}

// byHand gives Authorino a scheme for a host.
func (tm team) byHand(host, scheme string) {
	tm.t.Helper()
	apply(tm.t, `{apiVersion: authorino.kuadrant.io/v1beta3, kind: AuthConfig, metadata: {name: %s, namespace: %s},
		spec: {hosts: [%[1]s.corp.example], %[3]s}}`, host, tm.namespace, scheme)
}

// admission returns what the team's policy would be told if it had a scheme. The policy must exist.
func (tm team) admission(scheme string) e2e.Result {
	policy := tm.policyObject(scheme)
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": policy.Object["spec"]}})
	e2e.Must(tm.t, err)
	return suite.Write(tm.t, "", policy, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Patch(tm.t.Context(), policy.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

func TestPatternsThatLetAWrongUserIn(t *testing.T) {
	const (
		isAdmin = "{selector: auth.identity.metadata.labels.key, operator: eq, value: admin}"
		isGet   = "{selector: request.method, operator: eq, value: GET}"
		both    = "patterns: {both: [" + isAdmin + ", " + isGet + "]}, "
	)
	rule := func(pattern, when string) string {
		return fmt.Sprintf("authorization: {admins: {when: [%s], patternMatching: {patterns: [%s]}}}", when, pattern)
	}
	begin(t)
	withHandWrittenCheck(t)
	tm := team{t, "a", "web"}.route("/", "api").policy(keys("user")).await("Enforced")
	for i, tc := range []struct {
		// corrected is what the author meant. One of refusal and warning is what hostwarden says of the faulty scheme.
		faulty, corrected, refusal, warning string
	}{
		{
			refusal: `patterns[""]`,
			faulty:  `patterns: {"": [` + isGet + "]}, " + rule(isAdmin, ""), corrected: "patterns: {get: [" + isGet + "]}, " + rule(isAdmin, ""),
		},
		{
			refusal: "patternRef",
			faulty:  both + rule("{patternRef: bath}", ""), corrected: both + rule("{patternRef: both}", ""),
		},
		{
			refusal: `"operater"`,
			faulty:  rule("{all: ["+strings.Replace(isAdmin, "operator", "operater", 1)+"]}", ""), corrected: rule("{all: ["+isAdmin+"]}", ""),
		},
		{
			refusal: `"predicates"`,
			faulty:  rule(isAdmin, `{any: [{predicates: "true"}]}`), corrected: rule(isAdmin, `{any: [{predicate: "true"}]}`),
		},
		{
			refusal: "all[0].any: is no list, or an empty one",
			faulty:  rule("{all: [{any: []}]}", ""), corrected: rule("{all: [{any: ["+isAdmin+"]}]}", ""),
		},
		{
			refusal: "all[0].predicate: is missing or empty",
			faulty:  rule(`{all: [{predicate: ""}]}`, ""), corrected: rule(`{all: [{predicate: "false"}]}`, ""),
		},
		{
			refusal: "any[0].patternRef: names a pattern of several items",
			faulty:  both + rule("{any: [{patternRef: both}]}", ""), corrected: both + rule("{any: [{all: [{patternRef: both}]}]}", ""),
		},
		{
			refusal:   "when[0].value",
			faulty:    rule(isAdmin, `{selector: request.path, operator: matches, value: "("}`),
			corrected: rule(isAdmin, `{selector: request.path, operator: matches, value: "/"}`),
		},
		{
			warning:   "skips the rule",
			faulty:    rule(isAdmin, `{predicate: "request.headers['x-tier'] != 'free'"}`),
			corrected: rule(isAdmin, `{predicate: "!('x-tier' in request.headers) || request.headers['x-tier'] != 'free'"}`),
		},
	} {
		faulty, corrected := fmt.Sprint("faulty", i, ".hand"), fmt.Sprint("corrected", i, ".hand")
		tm.byHand(faulty, keys("user")+", "+tc.faulty)
		tm.byHand(corrected, keys("user")+", "+tc.corrected)
		eventually(t, get(faulty, "/").With("user"), 200)
		eventually(t, get(corrected, "/").With("user"), 403)

		tm.admission(keys("user") + ", " + tc.corrected).Admitted(t)
		if result := tm.admission(keys("user") + ", " + tc.faulty); tc.refusal != "" {
			result.Refused(t, tc.refusal)
		} else {
			result.Admitted(t, tc.warning)
		}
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
	slowIssuer := func(timeout int) string { return fmt.Sprintf("{jwt: {issuerUrl: %q, timeout: %d}}", slow.URL, timeout) }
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
			scheme: "authentication: {sso: " + slowIssuer(0) + "}",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			begin(t)
			withGateway(t)
			api := get("api", "/")
			victim := team{t, "a", "web"}.route("/", "api").policy(keys("new")).policy(keys("old")).await("Enforced")
			e2e.Must(t, site.Settle(t.Context()))
			victim.admission(tc.scheme).Refused(t, tc.refusal)
			victim.admission("authentication: {a: "+slowIssuer(20_000)+", b: "+slowIssuer(20_000)+"}").Refused(t, "may wait 40000 ms")

			team{t, "b", "web"}.byHand("faulty", tc.scheme)
			victim.policy(keys("new")).await("Accepted")
			// This outlasts Authorino's default timeout.
			e2e.Consistently(t, 4*patience, func() error { return gets(api.With("old"), 200) })
			if victim.holds("Enforced") {
				t.Error("the edit is Enforced, though the old key works")
			}

			suite.MustKubectl(t, "", "delete", "authconfig", "faulty", "-n", "b")
			tc.release()
			eventually(t, api.With("new"), 200)
			e2e.Must(t, gets(api.With("old"), 401))
		})
	}
}

func TestAllNamespacesIsForThePlatform(t *testing.T) {
	scheme := strings.Replace(keys("foreign"), "apiKey: {", "apiKey: {allNamespaces: true, ", 1)
	begin(t, "platformNamespaces={platform}")
	withHandWrittenCheck(t)
	apply(t, `{apiVersion: v1, kind: Secret, stringData: {api_key: of-b},
		metadata: {name: of-b, namespace: b, labels: {key: foreign, %s}}}`, watchedLabel)
	tenant := team{t, "a", "web"}.route("/", "tenant").policy(keys("foreign")).await("Enforced")
	tenant.byHand("faulty.hand", scheme)
	team{t, "platform", "sso"}.route("/", "sso").policy(scheme).await("Enforced")
	e2e.Must(t, site.Settle(t.Context()))

	eventually(t, get("tenant", "/").With("of-b"), 401)
	eventually(t, get("faulty.hand", "/").With("of-b"), 200)
	tenant.admission(scheme).Refused(t, "allNamespaces: reads other teams' Secrets")
	e2e.Must(t, errors.Join(gets(get("sso", "/").With("of-b"), 200), gets(get("sso", "/"), 401)))
}

func TestADeletedKeyStopsWorkingOnlyWithAuthorinosLabel(t *testing.T) {
	begin(t)
	withHandWrittenCheck(t)
	watched, unwatched := get("api", "/").With("watched"), get("faulty.hand", "/").With("unwatched")
	tm := team{t, "a", "web"}.route("/", "api").policy(keys("watched")).await("Enforced")
	scheme := strings.Replace(keys("unwatched"), ", "+watchedLabel, "", 1)
	tm.byHand("faulty.hand", scheme)
	e2e.Must(t, site.Settle(t.Context()))
	eventually(t, unwatched, 200)
	eventually(t, watched, 200)

	suite.MustKubectl(t, "", "delete", "secret", "unwatched", "watched", "-n", "a")
	eventually(t, watched, 401)
	e2e.Consistently(t, patience, func() error { return gets(unwatched, 200) })

	tm.admission(keys("watched")).Admitted(t)
	tm.admission(scheme).Admitted(t, "keeps working after it is deleted")
}
