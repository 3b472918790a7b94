package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// domainRule: an object may not gain a host, a path or a DNS record that the DomainGrants keep from its namespace.
// One that has such a host already stays editable, as long as it takes the host to no other class or Gateway. A
// namespace that is only warned is refused only what is granted to an enforced one.
type domainRule struct{ hostRules }

func (r domainRule) check(ctx context.Context, req *request[hosts.Object]) Verdict {
	namespace, uses := req.object.Namespace, r.rules.NewUses(req.old, req.object)
	if len(uses) == 0 {
		return Verdict{}
	}
	refusal, err := r.namespaces.Ungranted(ctx, namespace, uses)
	warning := refusal
	if refusal != "" && r.namespaces.WarnOnly(ctx, namespace) {
		refusal, err = r.namespaces.Ungranted(ctx, namespace, r.namespaces.Protected(uses))
	}
	switch {
	case err != nil:
		return retryLater("hostwarden is not ready: %v", err)
	case refusal != "":
		return refuse("%s", refusal)
	case warning != "":
		return warn("%s%s", wouldRefuse, warning)
	}
	return Verdict{}
}
