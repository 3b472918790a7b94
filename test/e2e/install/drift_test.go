package install

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// Flux finds drift by a forced server-side dry run, whose result it compares with what is live.
func TestTheRuleForFluxCoversAllDrift(t *testing.T) {
	var release struct {
		Spec struct {
			DriftDetection struct {
				Ignore []struct {
					Paths  []string
					Target struct{ Kind, Name string }
				}
			}
		}
	}
	_, forFlux, _ := strings.Cut(e2e.Manifests(t, "docs/install.md", "With Argo CD or Flux"), "---\n")
	e2e.Must(t, yaml.Unmarshal([]byte(forFlux), &release))
	rule := release.Spec.DriftDetection.Ignore[0]

	var opts cluster.Options
	s.Serve(t, opts)
	objects, err := opts.Render(t.Context())
	e2e.Must(t, err)
	for _, kind := range []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"} {
		obj := cluster.OfKind(objects, kind)
		if !regexp.MustCompile("^(?:"+rule.Target.Kind+")$").MatchString(kind) || obj.GetName() != rule.Target.Name || rule.Paths[0] != "/webhooks" {
			t.Errorf("the rule %+v is not for the webhooks of the %s", rule, kind)
		}
		live, err := s.Get(t, obj)
		e2e.Must(t, err)
		applied, err := cluster.ResourceOf(s.Dynamic, obj).Apply(t.Context(), obj.GetName(), obj,
			metav1.ApplyOptions{FieldManager: "helm-controller", Force: true, DryRun: []string{metav1.DryRunAll}})
		e2e.Must(t, err)
		if cmp.Equal(live.Object["webhooks"], applied.Object["webhooks"]) {
			t.Errorf("the %s has no drift, so the manual's rule is not needed", kind)
		}
		if diff := cmp.Diff(withoutPaths(live), withoutPaths(applied)); diff != "" {
			t.Errorf("more than the paths of the %s differ (-live +applied):\n%s", kind, diff)
		}
	}
}

// withoutPaths returns what Flux compares, short of each webhook's path.
func withoutPaths(config *unstructured.Unstructured) []any {
	hooks, _, _ := unstructured.NestedSlice(config.Object, "webhooks")
	for _, hook := range hooks {
		unstructured.RemoveNestedField(hook.(map[string]any), "clientConfig", "service", "path")
	}
	return append(hooks, config.GetLabels(), config.GetAnnotations())
}
