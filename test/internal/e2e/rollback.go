package e2e

import (
	"strings"
	"testing"
)

// DeleteCheckoutsObjects is the changelog's step after a rollback to a release before 0.4.0.
func (s *Suite) DeleteCheckoutsObjects(t *testing.T) {
	t.Helper()
	const ours = `jsonpath={range .items[?(@.metadata.annotations.hostwarden\.io/digest)]}{.metadata.namespace}/{.metadata.name} {end}`
	for _, resource := range []string{"authconfigs", "envoyfilters"} {
		for object := range strings.FieldsSeq(s.MustKubectl(t, "", "get", resource, "-A", "-o", ours)) {
			namespace, name, _ := strings.Cut(object, "/")
			s.MustKubectl(t, "", "delete", resource, name, "-n", namespace, "--ignore-not-found")
		}
	}
}
