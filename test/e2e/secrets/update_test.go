package secrets

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	record                       = "hostwarden.io/source-secret"
	corporate, partner, stranger = "https://corporate.example/app", "https://partner.example/app", "https://stranger.example/app"
)

// awaitCached keeps the API server from first trying an update on a stale object, and passing on the
// warnings of that try. A list waits for its cache.
func awaitCached(t *testing.T, obj *unstructured.Unstructured) {
	t.Helper()
	_, err := cluster.ResourceOf(suite.Dynamic, obj).List(t.Context(), metav1.ListOptions{})
	e2e.Must(t, err)
}

func patchWith(t *testing.T, obj *unstructured.Unstructured) e2e.Result {
	t.Helper()
	awaitCached(t, obj)
	patch, err := json.Marshal(obj)
	e2e.Must(t, err)
	return suite.Patch(t, obj, string(patch))
}

func replace(t *testing.T, obj *unstructured.Unstructured) e2e.Result {
	t.Helper()
	awaitCached(t, obj)
	live, err := suite.Get(t, obj)
	e2e.Must(t, err)
	obj.SetResourceVersion(live.GetResourceVersion())
	return suite.Write(t, "", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Update(t.Context(), obj, metav1.UpdateOptions{})
	})
}

// reconcile applies as a GitOps controller does, but without force, so that a conflict would show.
func reconcile(t *testing.T, obj *unstructured.Unstructured, dryRun ...string) e2e.Result {
	awaitCached(t, obj)
	return suite.Write(t, "", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "gitops", DryRun: dryRun})
	})
}

func wantChosen(t *testing.T, build *unstructured.Unstructured, want string) {
	t.Helper()
	wantSecret(t, build, want)
	if got, _, _ := strings.Cut(build.GetAnnotations()[record], " "); got != want {
		t.Errorf("the annotation names %q, want %q", got, want)
	}
}

// withCredentials returns for each kind a namespace with the Secrets "corporate" and "partner", of a type that it can use.
func withCredentials(t *testing.T, d *cluster.Deployment) map[string]string {
	t.Helper()
	git, registry := suite.Namespace(t), suite.Namespace(t)
	store(t, d, secret(t, git, "corporate", basic, "https://corporate.example/*"), secret(t, git, "partner", basic, "https://partner.example/*"),
		secret(t, registry, "corporate", pull, "oci://corporate.example/*"), secret(t, registry, "partner", pull, "oci://partner.example/*"))
	namespaces := map[string]string{}
	for kind := range fields {
		namespaces[kind] = git
	}
	namespaces["OCIRepository"] = registry
	return namespaces
}

// settled applies a manifest, and requires that applying it again shows no drift and writes nothing.
func settled(t *testing.T, manifest *unstructured.Unstructured, warnings ...string) *unstructured.Unstructured {
	t.Helper()
	stored := reconcile(t, manifest).Admitted(t, warnings...)
	// Flux writes a new source's status at once. Until something does, any update stores the status's default.
	if observed, _, _ := unstructured.NestedInt64(stored.Object, "status", "observedGeneration"); observed < 0 {
		stored = suite.Write(t, "", stored, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			const patch = `{"status": {"observedGeneration": 1}}`
			return client.Patch(t.Context(), stored.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		}).Admitted(t)
	}
	for _, again := range []e2e.Result{reconcile(t, manifest, metav1.DryRunAll), reconcile(t, manifest)} {
		e2e.Must(t, again.Err)
		if diff := cmp.Diff(stored, again.Object); diff != "" {
			t.Errorf("the next reconciliation changes the object:\n%s", diff)
		}
	}
	return stored
}

func TestUpdates(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{allKinds}})
	namespaces := withCredentials(t, d)

	for kind := range fields {
		ns := namespaces[kind]
		t.Run(kind+" follows its repository", func(t *testing.T) {
			at := func(uri string) *unstructured.Unstructured { return source(t, kind, ns, "moving", uri, "") }
			wantChosen(t, suite.Create(t, at(corporate)).Admitted(t), "corporate")
			wantChosen(t, patchWith(t, at(corporate+"-2")).Admitted(t), "corporate")
			wantChosen(t, patchWith(t, at(partner)).Admitted(t), "partner")
			wantChosen(t, replace(t, at(partner)).Admitted(t), "partner")
			wantChosen(t, replace(t, at(corporate)).Admitted(t), "corporate")
			wantChosen(t, patchWith(t, at(stranger)).Admitted(t, `removed the source secret "corporate" that it had chosen: no Secret matches`), "")
		})

		t.Run(kind+" is left alone without a review", func(t *testing.T) {
			for _, name := range []string{"renamed", "removed", "adopted"} {
				suite.Create(t, source(t, kind, ns, name, corporate, "")).Admitted(t)
			}
			before := d.Sum("hostwarden_reviews_total")
			suite.Create(t, source(t, kind, ns, "named", corporate, "corporate")).Admitted(t)
			wantSecret(t, patchWith(t, source(t, kind, ns, "named", stranger, "")).Admitted(t), "corporate")
			wantSecret(t, replace(t, source(t, kind, ns, "named", corporate, "")).Admitted(t), "")

			renamed := suite.Patch(t, source(t, kind, ns, "renamed", corporate, ""), `{"metadata": {"labels": {"a": "b"}}, "spec": {"timeout": "1m"}}`).Admitted(t)
			wantChosen(t, renamed, "corporate")
			wantSecret(t, patchWith(t, source(t, kind, ns, "renamed", partner, "mine")).Admitted(t), "mine")
			wantSecret(t, patchWith(t, source(t, kind, ns, "renamed", stranger, "")).Admitted(t), "mine")

			removed := source(t, kind, ns, "removed", corporate, "")
			removed.SetAnnotations(renamed.GetAnnotations())
			wantSecret(t, replace(t, removed).Admitted(t), "")
			wantSecret(t, replace(t, source(t, kind, ns, "removed", partner, "")).Admitted(t), "")

			wantSecret(t, replace(t, source(t, kind, ns, "adopted", stranger, "corporate")).Admitted(t), "corporate")
			if reviews := d.Sum("hostwarden_reviews_total") - before; reviews != 0 {
				t.Errorf("%v of these writes reached the webhook", reviews)
			}
		})

		t.Run(kind+" under server-side apply", func(t *testing.T) {
			settle := func(uri, secret string, warnings ...string) *unstructured.Unstructured {
				return settled(t, source(t, kind, ns, "applied", uri, secret), warnings...)
			}
			wantChosen(t, settle(corporate, ""), "corporate")
			wantChosen(t, settle(partner, ""), "partner")
			wantChosen(t, settle(stranger, "", "removed the source secret"), "")

			suite.Delete(t, source(t, kind, ns, "applied", corporate, ""))
			wantChosen(t, settle(corporate, ""), "corporate")
			wantSecret(t, settle(stranger, "corporate"), "corporate")
			wantSecret(t, settle(partner, "corporate"), "corporate")
		})
	}

	t.Run("kubectl", func(t *testing.T) {
		kubectl := func(verb, uri, secret string) *unstructured.Unstructured {
			obj := source(t, "Build", namespaces["Build"], "typed", uri, secret)
			manifest, err := json.Marshal(obj)
			e2e.Must(t, err)
			suite.MustKubectl(t, string(manifest), verb, "-f", "-")
			stored, err := suite.Get(t, obj)
			e2e.Must(t, err)
			return stored
		}
		wantChosen(t, kubectl("apply", corporate, ""), "corporate")
		wantChosen(t, kubectl("apply", partner, ""), "partner")
		wantChosen(t, kubectl("replace", partner, ""), "partner")
		wantSecret(t, kubectl("apply", stranger, "partner"), "partner")
	})
}
