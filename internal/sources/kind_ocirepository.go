package sources

import corev1 "k8s.io/api/core/v1"

// ociRepository is Flux's OCIRepository, which reads nothing but a pull Secret.
func ociRepository() Kind {
	return fluxKind(Kind{
		Name: "OCIRepository",
		Exposures: []Exposure{
			insecureRegistry(),
			{
				Fields: [][]string{{"spec", "proxySecretRef"}, {"spec", "certSecretRef"}},
				reason: "with the CA in spec.certSecretRef, the proxy could read a credential",
			},
		},
		Deciding: [][]string{{"spec", "provider"}},
		types:    []corev1.SecretType{corev1.SecretTypeDockerConfigJson},
		urlFault: func(c Clone) string {
			if !c.beginsWith("oci://") {
				return "Flux takes only a URL that begins with oci://; rewrite the URL"
			}
			return ""
		},
	}, "ocirepositories", func(spec fluxSpec) string {
		if spec.hasProvider() { // any Secret turns the provider off
			return ownCredentials
		}
		return ""
	})
}
