package external

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// contour finds an HTTPProxy's authorization server and JWT providers. Both need TLS, and a route can opt out of each.
func contour(p Place) (guards []Guard) {
	if hosts.Kind(p.Root.Kind) != hosts.HTTPProxy || !p.TLS || p.Field == serving.TCPProxy {
		return nil
	}
	type authPolicy struct{ Disabled bool }
	type provider struct{ Default bool }
	var root struct {
		VirtualHost struct {
			Authorization *struct {
				AuthPolicy *authPolicy
				FailOpen   bool
			}
			JWTProviders []provider
		}
	}
	var route struct {
		AuthPolicy            *authPolicy
		PermitInsecure        bool
		JWTVerificationPolicy struct {
			Require  string
			Disabled bool
		}
	}
	p.Root.ReadSpec(&root)
	_ = json.Unmarshal(p.JSON, &route) // the CRD refuses a field of the wrong type
	// Contour checks nothing over plain HTTP.
	if server := root.VirtualHost.Authorization; server != nil && !cmp.Or(route.AuthPolicy, server.AuthPolicy, &authPolicy{}).Disabled {
		guards = append(guards, Guard{p.Root, "authorization", route.PermitInsecure || server.FailOpen})
	}
	providers, jwt := root.VirtualHost.JWTProviders, route.JWTVerificationPolicy
	if len(providers) > 0 && !jwt.Disabled && (jwt.Require != "" || slices.Contains(providers, provider{Default: true})) {
		guards = append(guards, Guard{p.Root, "jwtProviders", route.PermitInsecure})
	}
	return guards
}
