package webhook

import (
	"context"
	"errors"

	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// domainRule: an object may not gain a host, a path or a DNS record that the DomainGrants keep from its namespace.
// One that has such a host already stays editable, as long as it takes the host to no other class or Gateway. A
// namespace that is only warned is refused only what is granted to an enforced one.
type domainRule struct{ hostRules }

func (r domainRule) check(ctx context.Context, req *request[hosts.Object]) Verdict {
	o := req.object
	v := r.judgeUses(ctx, o, o.Namespace, r.rules.NewUses(req.old, o), "")
	if v.Outcome() == "refused" {
		v.Refusal.Message += r.rules.PlatformHint(o)
	}
	return v
}

// judgeUses judges what the write of an object lets a namespace use. opening begins any refusal.
func (h hostRules) judgeUses(ctx context.Context, written *hosts.Object, namespace string, uses []domains.Use, opening string) Verdict {
	if len(uses) == 0 {
		return Verdict{}
	}
	refusal, err := h.namespaces.Ungranted(ctx, namespace, uses)
	warning := refusal
	if refusal != "" && h.namespaces.WarnOnly(ctx, written.Namespace) {
		refusal, err = h.namespaces.Ungranted(ctx, namespace, h.namespaces.Protected(uses))
	}
	switch {
	case refusal != "":
		return refuse("%s%s", opening, refusal)
	case errors.Is(err, context.DeadlineExceeded): // or an object could be padded to get past a webhook that fails open
		return retryLater(outOfTime)
	case err != nil && h.rules.Guards(written):
		return retryLater("hostwarden is not ready: %v", err)
	case err != nil: // its webhook fails open
		return warn(notChecked, err)
	case warning != "":
		return warn("%s%s%s", wouldRefuse, opening, warning)
	}
	return Verdict{}
}
