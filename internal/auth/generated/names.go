// Package generated owns the AuthConfigs, AuthorizationPolicies and EnvoyFilters that hostwarden writes:
// how each is built, named and read back.
package generated

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// ConfigName returns that of a policy's AuthConfig. It has an epoch only if it has replaced another.
func ConfigName(policy types.NamespacedName, epoch string) string {
	if epoch == "" {
		return objectName(policy.Name)
	}
	return objectName(policy.Name, "epoch", epoch)
}

// denySuffix goes after the Gateway in the name and the annotation of a policy that denies. No Gateway
// has such a name, so after a rollback the object is taken for one that is no longer needed.
const denySuffix = "..deny"

func policyName(policy types.NamespacedName, notes Notes) string {
	return objectName(policy.Namespace, policy.Name, notes.role())
}

// FilterName returns that of a Gateway's EnvoyFilter, which is in the Gateway's namespace.
func FilterName(gateway string) string { return objectName("hostwarden", gateway) }

// RouteKey is what the routes of a policy send in place of their host. It is no legal Host header, and
// has no dot, so no wildcard stands for it.
func RouteKey(policy types.NamespacedName) string {
	return "policy/" + policy.Namespace + "/" + objectName(policy.Name)
}

// objectName is at most 63 characters long. Its digest tells apart what joining and cutting do not.
func objectName(parts ...string) string {
	readable := strings.ReplaceAll(strings.Join(parts, "-"), ".", "-")
	return strings.TrimRight(readable[:min(len(readable), 46)], "-") + "-" + Digest(parts...)[:16]
}

// Digest is a short fingerprint of some texts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func encode(value any) json.RawMessage {
	raw, _ := json.Marshal(value) // only decoded JSON and plain structs come here
	return raw
}

func canonical(value any) json.RawMessage { return index.CanonicalJSON(encode(value)) }
