//go:build authorino && linux

package authorino

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	// unloadable passes the CRD and admission. Authorino cannot load it while the Secret is missing.
	unloadable = `response: {success: {headers: {band: {wristband: {issuer: "http://issuer.test", signingKeyRefs: [{name: missing, algorithm: ES256}]}}}}}`
	// settling is how long a wrong report is given to appear.
	settling = 1500 * time.Millisecond
	// Authorino's own status stays wrong after about one such edit in four, so each test makes many.
	edits = 16
)

func not(err error, otherwise string) error {
	if err == nil {
		return errors.New(otherwise)
	}
	return nil
}

func TestEnforcedMeansThatTheEditJudges(t *testing.T) {
	s := newSite(t, "", nil)
	api := call{host: "api.x.test"}
	tm := s.team("v0", "v1").route("/", api.host).policy(keys("v0")).await("Enforced")
	s.neverAdmits(api)
	for i := 1; i <= 2*edits && !t.Failed(); i++ {
		current, old := fmt.Sprint("v", i%2), fmt.Sprint("v", 1-i%2)
		tm.policy(keys(current)).await("Enforced")
		s.want(api.with(old), http.StatusUnauthorized)
		s.want(api.with(current), http.StatusOK)
	}
}

func TestAnEditThatCannotBeLoadedIsNotEnforced(t *testing.T) {
	s := newSite(t, "", nil)
	api := call{host: "api.x.test"}
	tm := s.team("api").route("/", api.host)
	for range edits {
		tm.policy(anonymous).await("Enforced")
		s.want(api, http.StatusOK)
		tm.policy(keys("api") + ", " + unloadable).await("Accepted")
		e2e.Consistently(t, settling, func() error {
			return not(tm.holds("Enforced"), fmt.Sprintf("the policy is Enforced, though Authorino cannot load it: %v", s.answers(api, refusals...)))
		})
	}
	tm.policy(keys("api")).await("Enforced")
	s.want(api, http.StatusUnauthorized)
}

// Each of these lets everyone through in Authorino.
func TestSchemesThatFailOpenAreRefused(t *testing.T) {
	s := newSite(t, "", nil)
	api := call{host: "api.x.test"}
	const admins = `patterns: {admins: [{selector: auth.identity.metadata.labels.group, operator: eq, value: admin}]}, `
	guarded := keys("user") + ", " + admins
	tm := s.team("user").route("/", api.host).policy(guarded + "authorization: {a: {patternMatching: {patterns: [{patternRef: admins}]}}}").await("Enforced")
	s.want(api.with("user"), http.StatusForbidden)
	s.neverAdmits(api, api.with("user"))
	for _, rest := range []string{
		"authorization: {a: {patternMatching: {patterns: [{patternRef: admin}]}}}",
		"authorization: {a: {patternMatching: {patterns: [{all: [{patternRef: admin}]}]}}}",
		`authorization: {a: {when: [{selector: request.path, operator: matches, value: "("}], patternMatching: {patterns: [{patternRef: admins}]}}}`,
		`when: [{selector: request.path, operator: matches, value: "^/admin("}]`,
	} {
		if tm.tryPolicy(tm.ownRoute(), guarded+rest) == nil {
			t.Errorf("admitted: %s", rest)
			tm.await("Enforced")
		}
	}
}
