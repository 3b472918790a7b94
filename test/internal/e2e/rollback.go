package e2e

import (
	"strings"
	"testing"
)

// DeleteCheckoutsObjects is the changelog's step after a rollback to a release before 0.4.0.
func (s *Suite) DeleteCheckoutsObjects(t *testing.T) {
	t.Helper()
	const ours = `jsonpath={range .items[?(@.metadata.annotations.hostwarden\.io/digest)]}{.metadata.namespace}/{.metadata.name} {end}`
	for _, step := range []struct{ resource, namePart string }{{"authconfigs", ""}, {"envoyfilters", "-table-"}, {"envoyfilters", ""}} {
		for object := range strings.FieldsSeq(s.MustKubectl(t, "", "get", step.resource, "-A", "-o", ours)) {
			if namespace, name, _ := strings.Cut(object, "/"); strings.Contains(name, step.namePart) {
				s.MustKubectl(t, "", "delete", step.resource, name, "-n", namespace, "--ignore-not-found")
			}
		}
	}
}
