package sources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// shipwrightBuild is the part of a Build that decides its Secret.
type shipwrightBuild struct {
	Spec struct {
		Source struct {
			Git struct {
				URL         string  `json:"url"`
				CloneSecret *string `json:"cloneSecret"`
			} `json:"git"`
		} `json:"source"`
	} `json:"spec"`
}

func (b *shipwrightBuild) source() Source {
	return Source{URI: b.Spec.Source.Git.URL, Secret: b.Spec.Source.Git.CloneSecret}
}

// build is Shipwright's Build.
func build() Kind {
	return Kind{
		Name:        "Build",
		title:       "Shipwright's Build",
		Resource:    schema.GroupVersionResource{Group: "shipwright.io", Version: "v1beta1", Resource: "builds"},
		URLField:    []string{"spec", "source", "git", "url"},
		SecretField: []string{"spec", "source", "git", "cloneSecret"},
		source: func(object []byte) (Source, error) {
			b, err := index.Decode[shipwrightBuild](object)
			return b.source(), err
		},
		types:     gitTypes(),
		urlFault:  gitURLFault,
		objection: shipwrightObjection,
	}
}

func shipwrightObjection(c Clone, secretType corev1.SecretType) string {
	switch {
	case secretType == corev1.SecretTypeOpaque:
		return "type Opaque may hold only a CA, which fails Shipwright's clone step"
	case !c.beginsWith("https://", "ssh://", "git@"):
		return "Shipwright's clone step takes a credential only for a URL that begins with https://, ssh:// or git@"
	}
	return ""
}
