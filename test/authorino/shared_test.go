//go:build authorino && linux

package authorino

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// startIssuer runs an OpenID provider, and returns its URL and a token of its own.
func startIssuer(t *testing.T) (url, token string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	e2e.Must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// One document serves as both the discovery page and the key set.
		_, _ = fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "id_token_signing_alg_values_supported": ["RS256"],
			"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "1", "e": "AQAB", "n": %q}]}`, r.Host, encode(key.N.Bytes()))
	}))
	t.Cleanup(server.Close)
	token = encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encode(fmt.Appendf(nil, `{"iss":%q,"sub":"admin","exp":%d}`, server.URL, time.Now().Add(time.Hour).Unix()))
	digest := sha256.Sum256([]byte(token))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	e2e.Must(t, err)
	return server.URL, token + "." + encode(signature)
}

// call returns what Envoy would send for the team's route on a host, with the key that the Gateway's
// EnvoyFilter gives that route. `make conformance` shows that Istio applies the filter in this way.
func (tm team) call(host string) call {
	var filters struct {
		Items []struct {
			Spec struct {
				ConfigPatches []struct {
					Match struct {
						RouteConfiguration struct {
							Vhost struct {
								DomainName string
								Route      struct{ Name string }
							}
						}
					}
					Patch struct {
						Value struct {
							Filters map[string]struct {
								Settings struct {
									Extensions struct{ Host string } `json:"context_extensions"`
								} `json:"check_settings"`
							} `json:"typed_per_filter_config"`
						}
					}
				}
			}
		}
	}
	e2e.Must(tm.t, json.Unmarshal([]byte(suite.MustKubectl(tm.t, "", "get", "envoyfilters", "-n", tm.platform, "-o", "json")), &filters))
	c := call{host: host}
	for _, filter := range filters.Items {
		for _, patch := range filter.Spec.ConfigPatches {
			vhost, key := patch.Match.RouteConfiguration.Vhost, patch.Patch.Value.Filters["envoy.filters.http.ext_authz"].Settings.Extensions.Host
			if key != "" && (vhost.DomainName == "" || vhost.DomainName == host) && (vhost.Route.Name == "" || vhost.Route.Name == tm.namespace+".app.0") {
				c.key = key
			}
		}
	}
	return c
}

func TestThreeTeamsShareAHost(t *testing.T) {
	const host = "api.corp.example"
	s := newSite(t, `hostname: "*.corp.example"`, []string{"auth.gatewayFilter=true"})
	issuer, token := startIssuer(t)
	platform := team{s, s.platform, "app"}
	platform.addKeys("staff")
	e2e.Must(t, platform.tryPolicy("kind: Gateway, name: edge", keys("staff")))
	platform.await("Enforced")

	// A call with no key is what Envoy sends while the filter is missing, late or ignored.
	keyless := call{host: host}
	health, shop, admin, tomorrow := s.team().route("/health", host), s.team("customer").route("/v1", host), s.team().route("/admin", host), s.team("customer").route("/new", host)
	// The same label in another namespace must open nothing.
	suite.MustKubectl(t, "", "patch", "secret", "customer", "-n", tomorrow.namespace, "-p", `{"stringData":{"api_key":"foreign"}}`)
	s.neverAdmits(keyless, keyless.with("customer"), call{host: host, authorization: "Bearer " + token})
	health.policy(anonymous)
	shop.policy(keys("customer") + ", response: {unauthenticated: {code: 402}}")
	admin.policy(fmt.Sprintf("authentication: {sso: {jwt: {issuerUrl: %q}}}", issuer))
	for _, tm := range []team{health, shop, admin, platform} {
		tm.await("Enforced")
	}

	for _, route := range []struct {
		team
		name string
		// want is for no credentials, the shop's key, the foreign key, the token and the platform's key.
		want [5]int
	}{
		{health, "/health", [5]int{200, 200, 200, 200, 200}},
		{shop, "/v1", [5]int{402, 200, 402, 402, 402}},
		{admin, "/admin", [5]int{401, 401, 401, 200, 401}},
		{tomorrow, "/new", [5]int{401, 401, 401, 401, 200}},
	} {
		for i, authorization := range []string{"", "APIKEY customer", "APIKEY foreign", "Bearer " + token, "APIKEY staff"} {
			c := route.call(host)
			c.path, c.authorization = route.name[1:], authorization
			s.want(c, route.want[i])
		}
	}
	// A client cannot choose a scheme by sending its key as the host.
	public := health.call(host)
	for _, spelling := range []string{public.key, public.key + ":80"} {
		s.want(call{host: spelling}, refusals...)
	}

	// A key that Envoy still has after its policy has gone must lead nowhere, and its route to the floor.
	health.deletePolicy()
	s.eventually(public, refusals...)
	e2e.Eventually(t, func() error { return s.answers(health.call(host).with("staff"), http.StatusOK) })
	s.want(health.call(host), http.StatusUnauthorized)
	s.want(shop.call(host).with("customer"), http.StatusOK)
}

func TestAHostBecomesSharedAndStopsBeingSo(t *testing.T) {
	const host = "api.x.test"
	s := newSite(t, "", []string{"auth.gatewayFilter=true"})
	shop := s.team("customer").route("/v1", host).policy(keys("customer")).await("Enforced")
	// Whatever filter Envoy has at a moment, old or new or none, /v1 must not be let through.
	s.neverAdmits(call{host: host}, shop.call(host))
	for range 3 {
		health := s.team().route("/health", host).policy(anonymous).await("Enforced")
		shop.await("Enforced")
		s.neverAdmits(shop.call(host))
		s.want(health.call(host), http.StatusOK)
		e2e.Eventually(t, func() error { return s.answers(shop.call(host).with("customer"), http.StatusOK) })

		health.deletePolicy()
		suite.MustKubectl(t, "", "delete", "httproute", "app", "-n", health.namespace)
		// A host with one policy keeps its computed hosts, so it then needs no key.
		s.eventually(call{host: host}.with("customer"), http.StatusOK)
		e2e.Eventually(t, func() error { return s.answers(shop.call(host).with("customer"), http.StatusOK) })
	}
}
