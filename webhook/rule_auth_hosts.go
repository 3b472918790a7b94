package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
)

// authHostsRule: a policy's hosts are served by its target, and neither they nor the target are
// another policy's. A target that does not exist yet passes with a warning.
type authHostsRule struct {
	opts    authgen.Options
	objects AuthObjects
}

func (r authHostsRule) check(ctx context.Context, req *request[index.AuthPolicy]) Verdict {
	var problem *authgen.Problem
	var warnings []string
	err := r.objects.Read(ctx, func(view authgen.View) {
		problem, warnings = authgen.Generator{View: view, Options: r.opts}.Admit(req.object, req.old)
	})
	switch {
	case err != nil:
		return retryLater("hostwarden cannot check the policy's hosts now: %v", err)
	case problem != nil:
		return refuse("%s", problem.Message)
	}
	return Verdict{Warnings: warnings, Reason: "no other policy has its target or its hosts"}
}
