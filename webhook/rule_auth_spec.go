package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// authSpecRule: a scheme names its authentication and no hosts, and a rule holds only hosts, methods
// and paths that Istio matches as they are written.
type authSpecRule struct{ opts spec.Options }

func (r authSpecRule) check(_ context.Context, req *request[index.AuthPolicy]) Verdict {
	if problem := spec.Validate(req.object, r.opts); problem != nil {
		return refuse("%s", problem.Message)
	}
	return Verdict{}
}
