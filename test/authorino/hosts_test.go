//go:build authorino && linux

package authorino

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestNoSpellingChoosesTheScheme(t *testing.T) {
	s := newSite(t, "", nil)
	tm := s.team("api", "apps").route("/", "*.x.test", "*.y.test").policy(anonymous).await("Enforced")
	tm.also("api").route("/", "api.x.test", "apps.x.test").policy(keys("api")).await("Enforced")
	tm.also("apps").route("/", "*.apps.x.test", "*.z.test").policy(keys("apps")).await("Enforced")

	for host, key := range map[string]string{"api.x.test": "api", "api.x.test:80": "api", "a.apps.x.test": "apps", "a.b.apps.x.test:80": "apps"} {
		s.want(call{host: host}, http.StatusUnauthorized)
		s.want(call{host: host}.with(key), http.StatusOK)
	}
	for _, host := range []string{"www.x.test", "www.x.test:80", "a.b.y.test"} {
		s.want(call{host: host}, http.StatusOK)
	}
	// Envoy routes each of these as a host that needs a key.
	for _, host := range []string{
		"API.x.test", "Api.x.test:80", "api.X.test", "api.x.test:", "api.x.test:abc", "api.x.test:1.y.test", "api.x.test:.x.test", "api.x.test:www.x.test",
		"a.APPS.x.test", "a.apps.x.test:1.y.test", "a.apps.x.test:1.x.test",
	} {
		s.want(call{host: host}, refusals...)
	}
	// Authorino looks this name up under *.z.test, whose policy does not serve it.
	s.want(call{host: "z.test"}.with("apps"), http.StatusUnauthorized)
}

// Authorino never forgets a host that an AuthConfig's name once had, and then keeps it from others.
func TestAHostLeavesAWildcardThatOnceListedIt(t *testing.T) {
	s := newSite(t, "", nil)
	for domain, widen := range map[string]func(lax team, domain string){
		"edited.test": func(lax team, domain string) { lax.route("/", "*."+domain) },
		"recreated.test": func(lax team, domain string) {
			lax.deletePolicy()
			s.eventually(call{host: "api." + domain}, http.StatusNotFound)
			lax.route("/", "*."+domain).policy(anonymous)
		},
	} {
		api := call{host: "api." + domain}
		lax := s.team("api").route("/", api.host).policy(anonymous).await("Enforced")
		widen(lax, domain)
		s.eventually(call{host: "www." + domain}, http.StatusOK)

		lax.also("api").route("/", api.host).policy(keys("api")).await("Enforced")
		s.want(api, http.StatusUnauthorized)
		s.want(api.with("api"), http.StatusOK)
		s.eventually(call{host: "www." + domain}, http.StatusOK)
	}
}

func TestAHostMovesBetweenPolicies(t *testing.T) {
	s := newSite(t, "", nil)
	moving := call{host: "moving.x.test"}
	teams := []team{s.team("a").route("/", "a.x.test", moving.host).policy(keys("a")), s.team("b").route("/", "b.x.test").policy(keys("b"))}
	s.eventually(moving.with("a"), http.StatusOK)
	s.neverAdmits(moving)
	for round := range 6 {
		from, to := teams[round%2], teams[1-round%2]
		old, key := string(rune('a'+round%2)), string(rune('b'-round%2))
		// The taker's route comes first in some rounds, and must wait for the holder to let go.
		if round%4 < 2 {
			from.route("/", old+".x.test")
			to.route("/", key+".x.test", moving.host)
		} else {
			to.route("/", key+".x.test", moving.host)
			e2e.Eventually(t, func() error { return not(to.holds("Accepted"), "the taker is still accepted") })
			s.want(moving.with(old), http.StatusOK)
			from.route("/", old+".x.test")
		}
		s.eventually(moving.with(key), http.StatusOK)
		s.want(moving.with(old), http.StatusUnauthorized)
		from.await("Enforced")
		to.await("Enforced")
	}
}

// While a host's own AuthConfig is not loaded, Authorino falls back to the wildcard's, or keeps the old
// scheme. So the gateway must deny the host.
func TestAHostIsDeniedWhileItsSchemeCannotBeLoaded(t *testing.T) {
	s := newSite(t, "", nil)
	lax := s.team("api").route("/", "*.x.test").policy(anonymous).await("Enforced")
	api := call{host: "api.x.test"}
	strict := lax.also("api").route("/", api.host)
	// The first round breaks a new policy, and the others an anonymous one.
	for range edits / 2 {
		strict.policy(keys("api") + ", " + unloadable).await("Accepted")
		e2e.Eventually(t, func() error {
			if s.gatewayDenies(api.host) {
				return nil
			}
			return s.answers(api, refusals...)
		})
		if s.gatewayDenies("www.x.test") {
			t.Error("the wildcard's own hosts are denied too")
		}
		strict.policy(anonymous).await("Enforced")
		e2e.Eventually(t, func() error {
			if s.gatewayDenies(api.host) {
				return errors.New("the repaired host is still denied")
			}
			return s.answers(api, http.StatusOK)
		})
	}
}

// gatewayDenies reports whether a generated DENY policy names a host.
func (s *site) gatewayDenies(host string) bool {
	hosts := suite.MustKubectl(s.t, "", "get", "authorizationpolicies", "-n", s.platform,
		"-o", `jsonpath={.items[?(@.spec.action=="DENY")].spec.rules[*].to[*].operation.hosts[*]}`)
	return slices.ContainsFunc(strings.Fields(hosts), func(pattern string) bool {
		suffix, wild := strings.CutPrefix(pattern, "*")
		return pattern == host || wild && strings.HasSuffix(host, suffix)
	})
}

func TestATypoInTheTargetKeepsTheScheme(t *testing.T) {
	s := newSite(t, "", nil)
	api := call{host: "api.x.test"}
	tm := s.team("api").route("/", api.host).policy(keys("api")).await("Enforced")
	e2e.Must(t, tm.tryPolicy("kind: HTTPRoute, name: ap", keys("api")))
	e2e.Consistently(t, settling, func() error { return s.answers(api.with("api"), http.StatusOK) })
	s.want(api, http.StatusUnauthorized)
}

func TestAShardedAuthorinoSeesLabelledAuthConfigs(t *testing.T) {
	s := newSite(t, "", []string{"auth.configLabels.shard=edge"}, "--auth-config-label-selector=shard=edge")
	s.team("api").route("/", "api.x.test").policy(keys("api")).await("Enforced")
	s.want(call{host: "api.x.test"}.with("api"), http.StatusOK)
}
