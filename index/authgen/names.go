package authgen

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedByValue = "hostwarden"

	// The owner is named in annotations, since a name may be too long for a label. There is no
	// ownerReference: the garbage collector could take an AuthConfig, but not the AuthorizationPolicy
	// in another namespace that sends requests to it.
	annotationPrefix  = "hostwarden.io/"
	policyAnnotation  = annotationPrefix + "policy"
	gatewayAnnotation = annotationPrefix + "gateway"
)

func authConfigName(policy types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: policy.Namespace, Name: generatedName(policy.Name)}
}

func authorizationPolicyName(policy types.NamespacedName, gateway string) string {
	return generatedName(policy.Namespace, policy.Name, gateway)
}

// generatedName is at most 63 characters long. Its digest tells apart what joining and cutting do not.
func generatedName(parts ...string) string {
	readable := strings.ReplaceAll(strings.Join(parts, "-"), ".", "-")
	return strings.TrimRight(readable[:min(len(readable), 46)], "-") + "-" + digest(parts...)[:16]
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Header is what both kinds of generated object have in common.
type Header struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	// Owner is the policy that the object was generated for. It is zero for a foreign object, and for
	// one whose name does not follow from its annotations: an edit must not pass it to another policy.
	Owner types.NamespacedName `json:"-"`
}

// Ours reports whether the object carries our label.
func (h *Header) Ours() bool { return h.Labels[managedByLabel] == managedByValue }

// NamespacedName returns the object's namespace and name.
func (h *Header) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: h.Namespace, Name: h.Name}
}

func newHeader(apiVersion, kind, namespace, name string, owner types.NamespacedName) Header {
	return Header{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name,
			Labels:      map[string]string{managedByLabel: managedByValue},
			Annotations: map[string]string{policyAnnotation: owner.String()},
		},
		Owner: owner,
	}
}

// read keeps of stored metadata what an update must send back, and of a foreign object only its identity.
func (h *Header) read(stored metav1.ObjectMeta, namedFor func(owner types.NamespacedName) bool) {
	h.ObjectMeta = stored
	h.ManagedFields = nil
	if !h.Ours() {
		h.ObjectMeta = metav1.ObjectMeta{Namespace: stored.Namespace, Name: stored.Name, UID: stored.UID, ResourceVersion: stored.ResourceVersion}
		return
	}
	namespace, name, _ := strings.Cut(h.Annotations[policyAnnotation], "/")
	if owner := (types.NamespacedName{Namespace: namespace, Name: name}); namedFor(owner) {
		h.Owner = owner
	}
}

// replace makes a new object an update of a stored one. What others have added to the metadata stays,
// but for the annotation that tells Istio not to enforce a policy.
func (h *Header) replace(stored *Header) {
	ours := h.Annotations
	h.ObjectMeta = *stored.DeepCopy()
	maps.DeleteFunc(h.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, annotationPrefix) || key == "istio.io/dry-run"
	})
	for key, value := range ours {
		metav1.SetMetaDataAnnotation(&h.ObjectMeta, key, value)
	}
}
