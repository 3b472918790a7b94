package webhook

import "context"

// RoutingChain returns the one rule for routes, Gateways and ListenerSets on /v1/budget: a write brings nothing that could
// keep another team's policy from taking effect, and does not take its namespace past its room. The reconciler fails closed
// on both, so the rule lets pass what it cannot judge. old is nil for a create.
func RoutingChain[T any](judge func(ctx context.Context, object, old *T) (refusal string)) Reviewer {
	return chain[T]{rules: []rule[T]{{"auth-routing", func(ctx context.Context, req *request[T]) Verdict {
		if refusal := judge(ctx, req.object, req.old); refusal != "" {
			return refuse("%s", refusal)
		}
		return admit("it stands in no policy's way")
	}}}}
}
