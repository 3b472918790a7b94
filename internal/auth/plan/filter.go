package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

// Filter returns the EnvoyFilter that a Gateway is to have, or nil.
func Filter(r *auth.Resolver, gateway types.NamespacedName) *generated.EnvoyFilter {
	g := r.Gateway(gateway)
	if g == nil || !r.Options.GatewayFilter || len(r.AuthorizationPolicies.Find(generated.GatewayKey(gateway))) == 0 {
		return nil
	}
	byNamespace, rank := map[string][]generated.Patch{}, map[generated.EnvoyRoute]int{}
	for s := range g.MayServe(index.AnyHost) {
		k := r.Keying(s)
		for _, patch := range k.Patches {
			if _, seen := rank[patch.EnvoyRoute]; !seen {
				rank[patch.EnvoyRoute], byNamespace[s.Route.Namespace] = rankOf(k.Owner), append(byNamespace[s.Route.Namespace], patch)
			}
		}
	}
	patches := inTurns(byNamespace)
	slices.SortFunc(patches, func(a, b generated.Patch) int {
		return cmp.Or(cmp.Compare(rank[a.EnvoyRoute], rank[b.EnvoyRoute]), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name))
	})
	return generated.NewEnvoyFilter(g, patches)
}

// rankOf orders the patches by the owner of their key. Istio joins virtual hosts that have the same
// routes, and the last patch then wins on all of them.
func rankOf(owner *auth.Claim) int {
	switch {
	case owner == nil:
		return 0
	case owner.OnGateway():
		return 2
	}
	return 1
}

// inTurns takes patches from the namespaces in turn until the filter is full, so that one team's many
// routes cost no other team its keys.
func inTurns(byNamespace map[string][]generated.Patch) (taken []generated.Patch) {
	size, namespaces := 0, slices.Sorted(maps.Keys(byNamespace))
	for turn := 0; len(namespaces) > 0; turn++ {
		namespaces = slices.DeleteFunc(namespaces, func(namespace string) bool { return turn >= len(byNamespace[namespace]) })
		for _, namespace := range namespaces {
			patch := byNamespace[namespace][turn]
			size += patch.Size()
			if size > auth.MaxFilterBytes {
				return taken
			}
			taken = append(taken, patch)
		}
	}
	return taken
}
