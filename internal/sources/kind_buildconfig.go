package sources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// buildConfig is OpenShift's BuildConfig.
func buildConfig() Kind {
	type wire struct {
		Spec struct {
			Source struct {
				SourceSecret *corev1.LocalObjectReference `json:"sourceSecret"`
				Git          struct {
					URI string `json:"uri"`
				} `json:"git"`
			} `json:"source"`
		} `json:"spec"`
	}
	return Kind{
		Name:        "BuildConfig",
		Resource:    schema.GroupVersionResource{Group: "build.openshift.io", Version: "v1", Resource: "buildconfigs"},
		URLField:    []string{"spec", "source", "git", "uri"},
		SecretField: []string{"spec", "source", "sourceSecret"},
		Reference:   true,
		Exposures: []Exposure{
			{
				Fields:    [][]string{{"spec", "source", "git", "httpProxy"}},
				URLPrefix: "http://",
				reason:    "the proxy in httpProxy would see a credential for an http:// URL",
			},
		},
		source: func(object []byte) (Source, error) {
			b, err := index.Decode[wire](object)
			return Source{URI: b.Spec.Source.Git.URI, Secret: nameOf(b.Spec.Source.SourceSecret)}, err
		},
		types:    gitTypes(),
		urlFault: gitURLFault,
	}
}

func gitTypes() []corev1.SecretType {
	return []corev1.SecretType{corev1.SecretTypeBasicAuth, corev1.SecretTypeSSHAuth, corev1.SecretTypeOpaque}
}

func gitURLFault(c Clone) string {
	if c.Repository.Scheme() == "oci" {
		return "git cannot clone an oci:// URL; write that of a git repository"
	}
	return ""
}
