package authgen

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Stored is read access to the AuthConfigs and AuthorizationPolicies that exist, ours or not.
type Stored interface {
	// These return nil for an object that does not exist.
	AuthConfig(name types.NamespacedName) *AuthConfig
	AuthorizationPolicy(name types.NamespacedName) *AuthorizationPolicy

	// These look up a value of AuthConfigKeys and AuthorizationPolicyKeys, and may lag.
	AuthConfigs(key string) []*AuthConfig
	AuthorizationPolicies(key string) []*AuthorizationPolicy
}

const contestedKey = "contested"

// AuthConfigKeys is the index function for AuthConfigs.
func AuthConfigKeys(c *AuthConfig) []string {
	keys := hostKeys(c.Hosts)
	if c.Annotations[contestedAnnotation] != "" {
		keys = append(keys, contestedKey)
	}
	return sortedSet(keys)
}

// AuthorizationPolicyKeys is the index function for AuthorizationPolicies.
func AuthorizationPolicyKeys(a *AuthorizationPolicy) []string {
	if a.Owner.Name == "" {
		return nil
	}
	return append(hostKeys(a.hosts()), ownerKey(a.Owner))
}

func ownerKey(policy types.NamespacedName) string { return "owner " + policy.String() }

// Neighbours returns the AuthConfigs that may gain or lose a contested host when another changes from
// before to after, of which one may be nil.
func Neighbours(stored Stored, before, after *AuthConfig) []*AuthConfig {
	var neighbours []*AuthConfig
	if after != nil {
		for _, host := range after.Hosts {
			if !before.lists(host) {
				neighbours = append(neighbours, stored.AuthConfigs(hostKey(host))...)
			}
		}
	}
	if before != nil && slices.ContainsFunc(before.Hosts, func(host string) bool { return !after.lists(host) }) {
		neighbours = append(neighbours, stored.AuthConfigs(contestedKey)...)
	}
	return neighbours
}
