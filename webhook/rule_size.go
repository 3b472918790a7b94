package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// sizeRule: an object may not grow past the limits for one object, nor its namespace past its budget. This is
// counted before any host is looked up, and holds in a namespace that is only warned too.
type sizeRule struct{ hostRules }

func (r sizeRule) check(_ context.Context, req *request[hosts.Object]) Verdict {
	if err := r.rules.CheckSize(req.old, req.object, r.registry.Spent(req.object.Namespace)); err != nil {
		return final(refuse("%v", err))
	}
	return Verdict{}
}
