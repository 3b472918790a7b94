package external

import (
	"github.com/hostwarden/hostwarden/cmd/internal/offline"
)

// envoyGateway finds a SecurityPolicy that asks for a credential. One for CORS or for addresses alone is no login.
func (all *Policies) envoyGateway(p Place) []Guard {
	policy := all.nearest(offline.SecurityPolicyKind, p)
	if policy == nil || !p.mayBe("envoy") {
		return nil
	}
	type way struct{ Optional, FailOpen bool }
	var spec struct{ ExtAuth, JWT, OIDC, BasicAuth, APIKeyAuth *way }
	policy.ReadSpec(&spec)
	var guards []Guard
	for _, w := range []*way{spec.ExtAuth, spec.JWT, spec.OIDC, spec.BasicAuth, spec.APIKeyAuth} {
		if w != nil {
			guards = append(guards, Guard{policy.Object, "SecurityPolicy", w.Optional || w.FailOpen})
		}
	}
	return guards
}
