//go:build traffic

package traffic

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// Authorino's own status stays wrong after about one in four edits that it cannot load, so each test makes many.
const edits = 16

func TestEnforcedMeansThatTheEditJudges(t *testing.T) {
	begin(t)
	withGateway(t)
	api := get("api", "/")
	tm := team{t, "a", "web"}.route("/", "api").policy(keys("v0"))
	eventually(t, api, 401)
	neverReaches(t, "a/web", api)
	for i := 1; i <= 2*edits; i++ {
		current, old := fmt.Sprint("v", i%2), fmt.Sprint("v", 1-i%2)
		tm.policy(keys(current)).await("Enforced")
		e2e.Must(t, errors.Join(gets(api.With(old), 401), gets(api.With(current), 200)))
	}
}

func TestAnEditThatCannotBeLoadedIsNotEnforced(t *testing.T) {
	// This passes the CRD and admission. Authorino cannot load it while the Secret is missing.
	const unloadable = `response: {success: {headers: {band: {wristband: {issuer: "http://issuer.test",
		signingKeyRefs: [{name: missing, algorithm: ES256}]}}}}}`
	begin(t)
	withGateway(t)
	api := get("api", "/")
	tm := team{t, "a", "web"}.route("/", "api")
	for range edits {
		tm.policy(anonymous).await("Enforced")
		eventually(t, api, 200)
		tm.policy(keys("a-web") + ", " + unloadable).await("Accepted")
		e2e.Consistently(t, patience/2, func() error {
			if tm.holds("Enforced") {
				return fmt.Errorf("the policy is Enforced, though Authorino cannot load it; %s => %s", api, site.Send(api))
			}
			return nil
		})
	}
	tm.policy(keys("a-web")).await("Enforced")
	eventually(t, api.With("a-web"), 200)
	e2e.Must(t, gets(api, 401, 403))
}

// A route that joins a protected host is judged by that host's policy until the filter follows, so it is never open.
func TestAHostMovesBetweenPolicies(t *testing.T) {
	begin(t)
	withGateway(t)
	moving := get("moving", "/")
	from := team{t, "a", "web"}.route("/", "a", "moving").policy(keys("a"))
	to := team{t, "b", "web"}.route("/", "b").policy(keys("b"))
	eventually(t, moving, 401)
	always(t, func() error { return gets(moving, 401, 403, 404) })
	for range 4 {
		to.route("/", to.namespace, "moving")
		e2e.Must(t, site.Settle(t.Context()))
		from.route("/", from.namespace)
		eventually(t, moving.With(to.namespace), 200)
		e2e.Must(t, site.Settle(t.Context()))
		e2e.Must(t, gets(moving.With(from.namespace), 401))
		from, to = to.await("Enforced"), from.await("Enforced")
	}
}

// While another team's route and policy come and go, the first route has no moment in which it is open or shut.
func TestAHostBecomesSharedAndStopsBeingSo(t *testing.T) {
	begin(t)
	withGateway(t)
	orders, health := get("api", "/v1"), get("api", "/health")
	team{t, "a", "v1"}.route("/v1", "api").policy(keys("a-v1")).await("Enforced")
	e2e.Must(t, site.Settle(t.Context()))
	always(t, func() error {
		return errors.Join(gets(orders, 401), gets(orders.With("b-health"), 401), gets(orders.With("a-v1"), 200))
	})
	for _, scheme := range []string{anonymous, keys("b-health"), anonymous} {
		tm := team{t, "b", "health"}.route("/health", "api").policy(scheme).await("Enforced")
		e2e.Must(t, site.Settle(t.Context()))
		eventually(t, health.With("b-health"), 200)

		suite.Delete(t, tm.policyObject(scheme))
		suite.MustKubectl(t, "", "delete", "httproute", "health", "-n", "b")
		e2e.Must(t, site.Settle(t.Context()))
		eventually(t, health, 404)
	}
}

func TestAShardedAuthorinoSeesLabelledAuthConfigs(t *testing.T) {
	begin(t, "auth.configLabels.shard=edge")
	site.AuthorinoArgs = []string{"--auth-config-label-selector=shard=edge"}
	e2e.Must(t, site.RestartAuthorino(t.Context()))
	withGateway(t)
	team{t, "a", "web"}.route("/", "api").policy(keys("a-web")).await("Enforced")
	eventually(t, get("api", "/"), 401)
	eventually(t, get("api", "/").With("a-web"), 200)
}
