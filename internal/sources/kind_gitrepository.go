package sources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// gitRepository is Flux's GitRepository.
func gitRepository() Kind {
	return fluxKind(Kind{
		Name: "GitRepository",
		Exposures: []Exposure{
			{
				Fields: [][]string{{"spec", "recurseSubmodules"}},
				reason: "spec.recurseSubmodules would send a credential to any host that the repository names",
			},
			{
				Fields:    [][]string{{"spec", "proxySecretRef"}},
				URLPrefix: "http://",
				reason:    "the proxy in spec.proxySecretRef would see a credential for an http:// URL",
			},
		},
		Deciding: [][]string{{"spec", "provider"}},
		types:    gitTypes(),
		urlFault: gitRepositoryURLFault,
		// Flux ignores a Secret's type, so this goes by the keys that the type stands for.
		objection: func(_ Clone, secretType corev1.SecretType) string {
			if secretType == corev1.SecretTypeSSHAuth {
				return "Flux does not read the ssh-privatekey of type kubernetes.io/ssh-auth; " +
					"it needs identity and known_hosts in an Opaque Secret"
			}
			return ""
		},
	}, "gitrepositories", func(spec fluxSpec) string {
		// The cloud providers use a workload identity, and github refuses any Secret but a GitHub App's.
		if spec.hasProvider() {
			return ownCredentials
		}
		return ""
	})
}

func gitRepositoryURLFault(c Clone) string {
	const rule = "Flux takes only a URL that begins with http://, https:// or ssh://"
	switch {
	case c.beginsWith("http://", "https://", "ssh://"):
		return ""
	case c.beginsWith("git@"):
		return rule + "; write it as " + strings.Replace(c.Repository.String(), "://", "://git@", 1)
	}
	return rule + "; rewrite the URL, as in ssh://git@example.com/org/app"
}
