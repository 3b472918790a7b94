package sources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// helmRepository is Flux's HelmRepository. Flux reads a username and a password from a Secret of any
// type, and for a registry also a pull Secret.
func helmRepository() Kind {
	return fluxKind(Kind{
		Name: "HelmRepository",
		Exposures: []Exposure{
			{
				Fields: [][]string{{"spec", "passCredentials"}},
				reason: "spec.passCredentials would send a credential to any host that the repository's index names",
			},
			insecureRegistry(),
		},
		Deciding: [][]string{{"spec", "provider"}, {"spec", "type"}},
		types:    []corev1.SecretType{corev1.SecretTypeBasicAuth, corev1.SecretTypeOpaque, corev1.SecretTypeDockerConfigJson},
		urlFault: func(c Clone) string {
			if !c.beginsWith("http://", "https://", "oci://") {
				return "Flux takes only a URL that begins with http://, https:// or oci://; rewrite the URL"
			}
			return ""
		},
	}, "helmrepositories", func(spec fluxSpec) string {
		switch registry := spec.Type == "oci"; {
		case registry != strings.HasPrefix(spec.URL, "oci://"):
			return "Flux needs spec.type oci for an oci:// URL, and for no other"
		case registry && spec.hasProvider(): // any Secret turns the provider off
			return ownCredentials
		}
		return ""
	})
}
