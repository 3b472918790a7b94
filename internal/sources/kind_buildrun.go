package sources

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// buildRun is Shipwright's BuildRun, for the Build that it embeds. One that names a Build has no source.
func buildRun() Kind {
	type wire struct {
		Spec struct {
			Build shipwrightBuild `json:"build"`
		} `json:"spec"`
	}
	return Kind{
		Name:        "BuildRun",
		Resource:    schema.GroupVersionResource{Group: "shipwright.io", Version: "v1beta1", Resource: "buildruns"},
		URLField:    []string{"spec", "build", "spec", "source", "git", "url"},
		SecretField: []string{"spec", "build", "spec", "source", "git", "cloneSecret"},
		source: func(object []byte) (Source, error) {
			run, err := index.Decode[wire](object)
			return run.Spec.Build.source(), err
		},
		types:     gitTypes(),
		urlFault:  gitURLFault,
		objection: shipwrightObjection,
	}
}
