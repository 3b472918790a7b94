// Package generated owns the AuthConfigs, AuthorizationPolicies and EnvoyFilters that hostwarden writes:
// how each is built, named and read back.
package generated

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// Kind is one of the kinds that hostwarden generates.
type Kind string

// The values of Kind. A config judges requests, a check sends them to it, and a filter sets lookup keys and locks.
const (
	Config Kind = "AuthConfig"
	Check  Kind = "AuthorizationPolicy"
	Filter Kind = "EnvoyFilter"
)

// Resource returns the kind's API.
func (k Kind) Resource() schema.GroupVersionResource {
	switch k {
	case Config:
		return schema.GroupVersionResource{Group: "authorino.kuadrant.io", Version: "v1beta3", Resource: "authconfigs"}
	case Check:
		return schema.GroupVersionResource{Group: "security.istio.io", Version: "v1", Resource: "authorizationpolicies"}
	default:
		return schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1alpha3", Resource: "envoyfilters"}
	}
}

// ID names an object of a generated kind.
type ID struct {
	Kind Kind
	types.NamespacedName
}

// String returns "Kind namespace/name".
func (id ID) String() string { return string(id.Kind) + " " + id.NamespacedName.String() }

// Compare orders by kind, namespace and name.
func (id ID) Compare(other ID) int { return strings.Compare(id.String(), other.String()) }

func newID(kind Kind, namespace string, parts ...string) ID {
	return ID{kind, types.NamespacedName{Namespace: namespace, Name: objectName(parts...)}}
}

// LookupKey is what a policy's routes send to Authorino in place of their host. It is no legal Host header, and has no
// dot, so no wildcard stands for it.
func LookupKey(policy types.NamespacedName) string {
	return "policy/" + policy.Namespace + "/" + objectName(policy.Name)
}

// OpenKey is the lookup key of a Gateway's anonymous AuthConfig.
func OpenKey(gateway types.NamespacedName) string {
	return "open/" + gateway.Namespace + "/" + objectName(gateway.Name)
}

// objectName is at most 63 characters long. Its digest tells apart what joining and cutting do not.
func objectName(parts ...string) string {
	readable := unreadable.Replace(strings.Join(parts, "-"))
	return strings.TrimRight(readable[:min(len(readable), 46)], "-") + "-" + index.Digest(parts...)[:16]
}

var unreadable = strings.NewReplacer(".", "-", "*", "any")

func encode(value any) json.RawMessage {
	raw, _ := json.Marshal(value) // only decoded JSON and plain structs come here
	return raw
}
