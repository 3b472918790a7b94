package auth

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func patchStatus(t *testing.T, obj *unstructured.Unstructured, patch string) {
	t.Helper()
	_, err := cluster.ResourceOf(suite.Dynamic, obj).Patch(t.Context(), obj.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	e2e.Must(t, err)
}

func TestPoliciesWithNoTargetCostTheOwnerNoRead(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	other := s.team()
	var last *unstructured.Unstructured
	for i := range 20 {
		name := fmt.Sprint("a", i)
		last = suite.Create(t, other.policy(name, name, "rules: [{hosts: [a.com]}], "+keys)).Admitted(t, "does not exist")
	}
	wantCondition(t, last, "Accepted", "TargetNotFound")
	since := len(replica.API.Requests())
	policy := s.guard("shop", "a.com")
	suite.Patch(t, policy, `{"spec": {"rules": [{"methods": ["PUT"]}]}}`).Admitted(t)
	wantObjects(t, policy, objects{"a.com", []string{"public [a.com a.com:*] [PUT] []"}})
	for _, request := range replica.API.Requests()[since:] {
		if strings.HasPrefix(request, "GET ") && strings.Contains(request, "/namespaces/"+other.app+"/") {
			t.Errorf("the owner's policy led to %s", request)
		}
	}
}

func TestAStatusThatCannotBeReadAffectsNoOther(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)
	config := configOf(t, policy)
	replica.Stop()
	patchStatus(t, policy, `{"status": {"conditions": [{"type": "Accepted", "status": "True", "reason": "A", "message": "", "lastTransitionTime": "2026-01-01t00:00:00z"}]}}`)

	e2e.Must(t, replica.Start(t.Context()))
	wantEvent(t, policy, "UnreadableStatus")
	wantCondition(t, policy, "Accepted", "Accepted")
	if now := configOf(t, policy); now.GetResourceVersion() != config.GetResourceVersion() {
		t.Errorf("its AuthConfig was changed to %v", now)
	}
}

func TestANamespaceIsHeldToItsRoom(t *testing.T) {
	serve(t)
	s := newSite(t)
	var hosts, paths []string
	for i := range 16 {
		hosts = append(hosts, fmt.Sprintf("h%d.room.com", i))
	}
	for i := range 64 {
		paths = append(paths, fmt.Sprintf("/%d/%s", i, strings.Repeat("x", 1000)))
	}
	// Each host's lock has the rules, so a route with 16 hosts takes over 1 MiB.
	rules := "rules: [{paths: [" + strings.Join(paths, ", ") + "]}], " + keys
	add := func(s site, name string, hosts ...string) *unstructured.Unstructured {
		s.route(name, "hostnames: ["+strings.ReplaceAll(strings.Join(hosts, ", "), ".room", "."+name)+"]")
		return s.policy(name, name, rules)
	}
	wantQuiet(t, suite.Create(t, add(s, "first", hosts...)).Admitted(t, pathGap))
	suite.Create(t, add(s, "second", hosts...)).Refused(t, "namespace "+s.app, "has room for 2048")
	suite.Create(t, add(s.team(), "theirs", hosts[0])).Admitted(t, pathGap)

	t.Log("a route may not grow its policy past the room, and one with no policy may do as it likes")
	small := suite.Create(t, add(s, "small", hosts[0])).Admitted(t, pathGap)
	wantQuiet(t, small)
	grow := `{"spec": {"hostnames": ["` + strings.Join(hosts, `", "`) + `"]}}`
	suite.Patch(t, s.route("small", "hostnames: [h0.small.com]"), grow).Refused(t, "has room for 2048")
	suite.Patch(t, s.route("open", "hostnames: [open.com]"), grow).Admitted(t)
}
