package webhook

import (
	"context"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// effectsRule: a listener may not give a stored route a host that the route could not be created with. The platform is
// only warned, so that no team's route can stall it. So is whoever begins to serve a wildcard that other namespaces'
// Ingresses name for its certificate.
type effectsRule struct{ hostRules }

func (r effectsRule) check(ctx context.Context, req *request[hosts.Object]) (v Verdict) {
	o := req.object
	onlyWarns := !o.Kind.Describe().Listens || r.rules.MayBePlatforms(o)
	for effect := range r.rules.Effects(req.old, o) {
		switch found := r.judge(ctx, o, effect); {
		case found.Refusal != nil && onlyWarns:
			return warn("%s", found.Refusal.Message)
		case found.Refusal != nil:
			return found
		case v.Warnings == nil:
			v = found
		}
	}
	return v
}

func (r effectsRule) judge(ctx context.Context, o *hosts.Object, effect hosts.Effect) Verdict {
	if ctx.Err() != nil {
		return retryLater(outOfTime)
	}
	other := effect.Object
	opening := fmt.Sprintf("it gives %s a host that is not its own; have that object changed or kept out: ", other)
	if v := r.judgeUses(ctx, o, other.Namespace, effect.Uses, opening); v.Refusal != nil || effect.Rivals == nil {
		return v
	}
	message := fmt.Sprintf("%s%s is held by %s", opening, effect.Key, hosts.Name(effect.Rivals))
	if slices.ContainsFunc(effect.Rivals, func(rival *hosts.Object) bool { return r.rules.Cluster.Enforced(rival.Namespace) }) {
		return refuse("%s", message)
	}
	return r.refuseUnlessWarned(ctx, o.Namespace, message)
}
