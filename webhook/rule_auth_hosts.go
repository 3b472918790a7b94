package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
)

// authHostsRule: a policy names only hosts that its target serves, is the only one on that target, is allowed by the
// Gateway's policy, and fits its namespace's room. A target that does not exist yet passes with a warning.
type authHostsRule struct{ admit admitPolicy }

func (r authHostsRule) check(ctx context.Context, req *request[index.AuthPolicy]) Verdict {
	a, err := r.admit(ctx, req.object, req.old)
	switch {
	case err != nil:
		return retryLater("hostwarden cannot check the policy's hosts now: %v", err)
	case a.Refusal != nil:
		return refuse("%s", a.Refusal.Message)
	}
	return Verdict{Warnings: a.Warnings, Reason: "no other policy has its target"}
}
