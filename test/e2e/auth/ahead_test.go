package auth

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestInACrowdASmallChangeDoesNotWaitForTheWholePlan(t *testing.T) {
	d := serve(t, "-v=2")
	s := newSite(t)
	var crowd []*unstructured.Unstructured
	for i := range 18 {
		var hosts []string
		for j := range 16 {
			hosts = append(hosts, fmt.Sprintf("h%d-%d.crowd.test", i, j))
		}
		crowd = append(crowd, s.guard(fmt.Sprint("crowd", i), strings.Join(hosts, ", ")))
	}
	for _, policy := range crowd {
		wantQuiet(t, policy)
	}

	// Only the whole plan writes a status, and it waits for its writes.
	d.Replicas[0].API.Hold(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/status") })
	wantObjects(t, s.guard("late", "late.crowd.test"), plain("late.crowd.test"))
	e2e.Eventually(t, func() error {
		if line := regexp.MustCompile(`Wrote generated object.* ahead=true kind="AuthorizationPolicy" .*-late-`); !line.MatchString(d.Log()) {
			return fmt.Errorf("the log has no line like %s", line)
		}
		return nil
	})
}
