package secrets

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const choose = "hostwarden.io/choose-source-secret"

func TestChosenAgainAtEveryWrite(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{"sourceSecrets.kinds={GitRepository}"}})
	ns := suite.Namespace(t)
	apply := func(uri, secret string, warnings ...string) *unstructured.Unstructured {
		return settled(t, annotated(source(t, "GitRepository", ns, "app", uri, secret), choose, "true"), warnings...)
	}
	wantChosen(t, apply(corporate, ""), "")
	store(t, d, secret(t, ns, "corporate", basic, "https://corporate.example/*"))
	wantChosen(t, apply(corporate, ""), "corporate")
	wantChosen(t, apply(stranger, "", removed), "")
	stored := apply(corporate, "")
	wantChosen(t, stored, "corporate")

	// Whoever may edit the source, but not read Secrets, neither loses it the one it has nor gains it another.
	suite.MustKubectl(t, "", "create", "role", "edit", "-n", ns, "--verb=patch", "--resource=gitrepositories")
	suite.MustKubectl(t, "", "create", "rolebinding", "edit", "-n", ns, "--role=edit", "--user=dev")
	store(t, d, secret(t, ns, "narrower", basic, "https://corporate.example/app*"))
	var byDev e2e.Result
	e2e.Eventually(t, func() error {
		byDev = suite.Write(t, "dev", stored, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return client.Patch(t.Context(), "app", types.MergePatchType, []byte(`{"spec": {"suspend": true}}`), metav1.PatchOptions{})
		})
		return byDev.Err
	})
	wantChosen(t, byDev.Admitted(t), "corporate")

	suite.Delete(t, secret(t, ns, "corporate", basic))
	wantChosen(t, apply(corporate, ""), "narrower")
	wantSecret(t, apply(corporate, "mine"), "mine")
}

// TestRotation types the page's recipe. After each command, the source names a Secret that exists.
func TestRotation(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{"sourceSecrets.kinds={GitRepository}"}})
	const ns = "flux-system"
	suite.MustApply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", ns)
	manifest := source(t, "GitRepository", ns, "app", "https://git.mycorp.example/app", "")
	store(t, d, secret(t, ns, "git-2026", basic, "https://git.mycorp.example/*"))
	defer suite.Delete(t, secret(t, ns, "git-2027", basic))
	defer suite.Delete(t, manifest)
	wantChosen(t, settled(t, manifest), "git-2026")

	for _, command := range strings.Split(strings.ReplaceAll(e2e.Blocks(t, "docs/source-secrets.md", "Rotate a credential")[0], "\\\n", ""), "\n") {
		suite.MustShell(t, "TOKEN=new; "+command)
		stored, err := suite.Get(t, manifest)
		e2e.Must(t, err)
		_, err = suite.Get(t, secret(t, ns, secretOf(stored), basic))
		e2e.Must(t, err)
	}
	wantChosen(t, settled(t, manifest), "git-2027")
	if _, err := suite.Get(t, secret(t, ns, "git-2026", basic)); err == nil {
		t.Error("the old Secret is still there")
	}
}
