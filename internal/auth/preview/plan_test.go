package preview

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func denies(a *generated.AuthorizationPolicy) bool { return a.Notes.Denies }

// failToLoad has Authorino report that it cannot load a policy's AuthConfig.
func failToLoad(m *Memory, owner types.NamespacedName) *generated.AuthConfig {
	config := *m.Resolver().ConfigOf(owner)
	config.Report = generated.Report{Reason: "Invalid"}
	m.generated.configs.Put(config.NamespacedName(), &config, generated.AuthConfigKeys(&config))
	return &config
}

// Authorino goes on judging by the last revision that it could load, until the AuthConfig has another name.
func TestAnEarlierRevisionJudgesNoOtherPolicysRequests(t *testing.T) {
	edge, health, probe := gatewayOf("public", open), prefixed("health", "api.a.com", "/health"), policy("probe", "health", anonymous)
	neighbour := func(host string) []any {
		return []any{inNamespace("ops", prefixed("admin", host, "/admin")), inNamespace("ops", policy("console", "admin", anonymous))}
	}
	for name, tc := range map[string]struct {
		options auth.Options
		// then comes with the revision that Authorino cannot load.
		then    []any
		renamed bool
	}{
		"the scheme alone has changed":     {then: []any{policy("probe", "health", "authScheme: {authentication: {next: {anonymous: {}}}}")}},
		"a host was dropped":               {then: []any{prefixed("health", "b.a.com", "/health")}, renamed: true},
		"a wildcard has come over it":      {then: neighbour("*.a.com"), renamed: true},
		"the host has come to be shared":   {options: auth.Options{GatewayFilter: true}, then: neighbour("api.a.com"), renamed: true},
		"a neighbour has a host elsewhere": {options: auth.Options{GatewayFilter: true}, then: neighbour("b.org")},
	} {
		t.Run(name, func(t *testing.T) {
			m, owner := memory(tc.options, edge, health, probe), probe.NamespacedName()
			m.Settle()
			loaded := failToLoad(m, owner)
			put(m, tc.then...)
			if m.policies.Get("ops", "console") != nil {
				m.Sync(types.NamespacedName{Namespace: "ops", Name: "console"})
			}
			var names []string
			for range 8 {
				if writes := planFor(m.Resolver(), m.policies.Get(owner.Namespace, owner.Name)).Writes; len(writes) > 0 {
					m.write(writes[0])
				}
				names = append(names, failToLoad(m, owner).Name)
			}
			if remains := m.generated.configs.Get(loaded.Namespace, loaded.Name) != nil; remains == tc.renamed || len(slices.Compact(names)) > 2 {
				t.Errorf("the AuthConfig %s came to have the names %q; want it renamed once: %t", loaded.Name, names, tc.renamed)
			}
		})
	}
}

// Without its key, a request goes past a holder that Authorino has never loaded, to whatever it has for the wildcard.
func TestAKeyIsNotReliedOnPastABrokenHolder(t *testing.T) {
	probe, console := policy("probe", "health", anonymous), inNamespace("ops", policy("console", "admin", anonymous))
	wide := inNamespace("zoo", policy("wide", "all", anonymous))
	for _, tc := range []struct {
		broken []*index.AuthPolicy
		denied bool
	}{{nil, false}, {[]*index.AuthPolicy{wide}, false}, {[]*index.AuthPolicy{probe}, true}, {[]*index.AuthPolicy{probe, wide}, true}} {
		m := memory(auth.Options{GatewayFilter: true}, gatewayOf("public", open), gatewayOf("own", open), prefixed("health", "api.a.com", "/health"), probe)
		m.Settle()
		put(m, inNamespace("ops", prefixed("admin", "api.a.com", "/admin")), console,
			inNamespace("zoo", route("all", "parentRefs: [{namespace: edge, name: own}], hostnames: ['*.a.com']")), wide)
		m.Settle()
		for _, p := range tc.broken {
			failToLoad(m, p.NamespacedName())
		}
		if denied := slices.ContainsFunc(m.Sync(console.NamespacedName()).Policies, denies); denied != tc.denied {
			t.Errorf("with %v broken, the requests that need a key are denied: %t", lists.Map(tc.broken, (*index.AuthPolicy).ID), denied)
		}
	}
}
