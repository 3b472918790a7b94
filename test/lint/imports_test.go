package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckImport(t *testing.T) {
	const fine = "<nil>"
	for _, test := range []struct {
		from, to string
		inTest   bool
		want     string
	}{
		{module, module + "/cmd", false, fine},
		{module + "/webhook", module + "/internal/auth", false, fine},
		{module + "/internal/auth", module + "/webhook", false, "against the layout"},
		{module + "/index", module + "/internal/auth", false, "against the layout"},
		{module + "/internal/auth/plan", module + "/internal/auth", false, fine},
		{module + "/internal/auth", module + "/internal/auth/plan", true, "against the layout"},
		{module + "/internal/routing", module + "/internal/auth/spec", false, "against the layout"},
		{module + "/internal/hosts", module + "/internal/sources", false, "against the layout"},
		{module + "/internal/utils", "fmt", false, "has no place"},
		{module + "/internal/auth", "k8s.io/client-go/rest", false, "no I/O"},
		{module + "/informers/reservations", module + "/informers", false, fine},
		{module + "/webhook", module + "/informers", false, "against the layout"},
		{module + "/certs", module + "/cmd/internal/metrics", false, "against the layout"},
		{module + "/index", module + "/webhook", true, "against the layout"},
		{module + "/cmd/internal/cli", module + "/test/tools", false, "against the layout"},
		{module + "/utils", "fmt", false, "outside the layout"},
		{module + "/webhook", "k8s.io/api/admission/v1", false, fine},
		{module + "/webhook", "k8s.io/apiserver/pkg/admission", false, "beyond the five"},
		{module + "/test/e2e", "sigs.k8s.io/yaml", true, "beyond the five"},
		{module + "/index", "net/http", false, "no I/O"},
		{module + "/index", "os", true, fine},
	} {
		if got := fmt.Sprint(checkImport(test.from, test.to, test.inTest)); !strings.Contains(got, test.want) {
			t.Errorf("%s importing %s: got %s, want %s", test.from, test.to, got, test.want)
		}
	}
}
