package sources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// fluxSpec has the fields that decide the Secret of any of Flux's sources.
type fluxSpec struct {
	URL       string                       `json:"url"`
	SecretRef *corev1.LocalObjectReference `json:"secretRef"`
	Provider  string                       `json:"provider"`
	Type      string                       `json:"type"`
}

const ownCredentials = "spec.provider has credentials of its own"

func insecureRegistry() Exposure {
	return Exposure{[][]string{{"spec", "insecure"}}, "oci://", "spec.insecure would let a credential go over plain HTTP"}
}

func (s fluxSpec) hasProvider() bool { return s.Provider != "" && s.Provider != "generic" }

// fluxKind fills in what Flux's sources have in common.
func fluxKind(k Kind, resource string, exempt func(fluxSpec) string) Kind {
	k.Resource = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: resource}
	k.URLField, k.SecretField, k.Reference = []string{"spec", "url"}, []string{"spec", "secretRef"}, true
	k.source = func(object []byte) (Source, error) {
		wire, err := index.Decode[struct {
			Spec fluxSpec `json:"spec"`
		}](object)
		return Source{URI: wire.Spec.URL, Secret: nameOf(wire.Spec.SecretRef), Exempt: exempt(wire.Spec)}, err
	}
	return k
}
