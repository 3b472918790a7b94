package generated

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

func TestGeneratedNames(t *testing.T) {
	long := strings.Repeat("a", 250)
	names := map[string]bool{}
	for _, parts := range [][]string{
		{"a-b", "c", "g"}, {"a", "b-c", "g"}, {"a", "b.c", "g"}, {"a", "b", "c-g"},
		{"a", long + "b", "g"}, {"a", long + "c", "g"}, {"a", long + "b", "h"}, {long[:45] + ".b"},
	} {
		name := objectName(parts...)
		if problems := validation.IsDNS1123Label(name); problems != nil || names[name] {
			t.Errorf("%q gives %q, which is taken or has the problems %q", parts, name, problems)
		}
		names[name] = true
	}
	// Stored objects are found by name, so an upgrade must not change it.
	if got, want := policyName(types.NamespacedName{Namespace: "shop", Name: "toystore"}, Notes{Gateway: "public"}), "shop-toystore-public-b9f0fe37c9dc77e2"; got != want {
		t.Errorf("got the name %q, want %q", got, want)
	}
}

func TestGuardComesOutAgain(t *testing.T) {
	for _, scheme := range []string{
		`{"authentication":{"a":{"anonymous":{}}}}`,
		`{"authentication":{"a":{"anonymous":{},"when":[{"predicate":"true"}]}},"authorization":{"b":{"opa":{}}},"callbacks":{"c":{"http":{}}},"when":[{"predicate":"false"}]}`,
	} {
		guarded := Guard{Hosts: []string{"*.a.com"}, Key: "policy/a/b"}.AddTo([]byte(scheme))
		if got := string(WithoutGuard(guarded)); got != scheme || !strings.Contains(string(guarded), spec.GuardName) {
			t.Errorf("%s became %s, and then %s", scheme, guarded, got)
		}
	}
}
