package secrets

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const removed = `removed the source secret "corporate"`

func annotated(obj *unstructured.Unstructured, key, value string) *unstructured.Unstructured {
	obj.SetAnnotations(map[string]string{key: value})
	return obj
}

func copied(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return annotated(obj, record, "corporate matches https://corporate.example/*")
}

func TestNoCredentialReachesAnotherHost(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{allKinds}})
	namespaces := withCredentials(t, d)
	for _, kind := range []string{"Build", "GitRepository", "OCIRepository"} {
		at := func(name, uri, secret string) *unstructured.Unstructured {
			return source(t, kind, namespaces[kind], name, uri, secret)
		}

		t.Run(kind+" that drops its last annotation", func(t *testing.T) {
			wantChosen(t, settled(t, annotated(at("pruned", corporate, ""), "note", "x")), "corporate")
			wantChosen(t, settled(t, at("pruned", corporate, "")), "corporate")
			wantChosen(t, settled(t, at("pruned", stranger, ""), removed), "")
		})

		t.Run(kind+" as 0.2.0 stored it", func(t *testing.T) {
			storeWithoutOwner := func(name string) {
				stored := settled(t, annotated(at(name, corporate, ""), "note", "x"))
				stored.SetManagedFields(stored.GetManagedFields()[:1])
				if left := replace(t, stored).Admitted(t).GetManagedFields(); len(left) != 1 {
					t.Fatalf("got the managers %v", left)
				}
			}
			storeWithoutOwner("later")
			wantChosen(t, settled(t, at("later", corporate, "")), "corporate")
			wantChosen(t, settled(t, at("later", stranger, ""), removed), "")
			storeWithoutOwner("at-once")
			wantChosen(t, settled(t, at("at-once", stranger, ""), removed), "")
		})

		t.Run(kind+" that is a copy", func(t *testing.T) {
			wantChosen(t, suite.Create(t, copied(at("same", corporate, "corporate"))).Admitted(t), "corporate")
			wantChosen(t, suite.Create(t, copied(at("other", stranger, "corporate"))).Admitted(t, removed), "")
			wantChosen(t, settled(t, copied(at("applied-partner", partner, "corporate"))), "partner")
			wantChosen(t, settled(t, copied(at("applied-stranger", stranger, "corporate")), removed), "")
		})

		t.Run(kind+" whose user names the Secret that it once had", func(t *testing.T) {
			suite.Create(t, at("named", corporate, "")).Admitted(t)
			patchWith(t, at("named", corporate, "mine")).Admitted(t)
			wantSecret(t, patchWith(t, at("named", partner, "corporate")).Admitted(t), "corporate")
			wantSecret(t, patchWith(t, at("named", stranger, "")).Admitted(t), "corporate")
		})
	}
}

func TestWhileHostwardenIsDown(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{allKinds}})
	namespaces := withCredentials(t, d)
	for kind, ns := range namespaces {
		wantChosen(t, settled(t, annotated(source(t, kind, ns, "chosen", corporate, ""), choose, "true")), "corporate")
	}
	d.Replicas[0].Stop()
	for kind, ns := range namespaces {
		t.Run(kind, func(t *testing.T) {
			at := func(name, uri, secret string) *unstructured.Unstructured {
				return source(t, kind, ns, name, uri, secret)
			}
			const down = `failed calling webhook "chosen.`
			wantChosen(t, reconcile(t, annotated(at("chosen", corporate, ""), choose, "true")).Admitted(t), "corporate")
			wantChosen(t, reconcile(t, at("chosen", corporate, "")).Admitted(t), "corporate")
			reconcile(t, at("chosen", stranger, "")).Refused(t, down)
			patchWith(t, at("chosen", stranger, "")).Refused(t, down)
			suite.Create(t, copied(at("copy", stranger, "corporate"))).Refused(t, down)
			if strings.HasSuffix(kind, "Repository") {
				suite.Patch(t, at("chosen", corporate, ""), `{"spec": {"provider": "azure"}}`).Admitted(t)
			}

			wantSecret(t, suite.Create(t, at("new", corporate, "")).Admitted(t), "")
			suite.Create(t, at("named", corporate, "corporate")).Admitted(t)
			wantSecret(t, patchWith(t, at("named", stranger, "")).Admitted(t), "corporate")
			wantSecret(t, reconcile(t, at("chosen", stranger, "corporate")).Admitted(t), "corporate")
		})
	}
}
