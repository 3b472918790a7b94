package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// withProtectedRoute runs replicas behind proxies, and returns once the route "api" is protected.
func withProtectedRoute(t *testing.T, replicas int) *installation {
	in := newInstallation(t, append(cluster.NeighbourCRDs(), cluster.EnvoyFilters)...)
	in.deployment = in.Serve(t, cluster.Options{Features: "auth", Replicas: replicas, Proxied: true})
	in.PlayAuthorino(t)
	in.MustApply(t, "%s", cluster.Gateway+cluster.Policy("api"))
	in.moveRoute("first.example.com")
	return in
}

// moveRoute gives the route another host, and waits until requests for that are checked.
func (in *installation) moveRoute(host string) {
	in.t.Helper()
	in.MustApply(in.t, "%s", cluster.Route("api", host))
	e2e.Eventually(in.t, func() error { return in.Checks(in.t.Context(), host) })
}

func TestSomeReplicaLeadsOverASlowLink(t *testing.T) {
	in := withProtectedRoute(t, 2)
	leader, follower := in.deployment.Replicas[0], in.deployment.Replicas[1]
	if leader.Metrics().Sum("hostwarden_leader") == 0 {
		leader, follower = follower, leader
	}
	// The follower must win the Lease, and keep it, with every answer late.
	follower.API.Delay(4500 * time.Millisecond)
	defer follower.API.Delay(0)
	leader.Stop()
	e2e.Eventually(t, func() error { return errorUnless(follower.Metrics().Sum("hostwarden_leader") == 1, "no replica leads") })
	in.moveRoute("second.example.com")
	if log := follower.Log(); strings.Contains(log, "No longer leading") {
		t.Error("the leader could not keep its Lease")
	}
}

func TestAStuckWatchOfRoutesIsListedAfresh(t *testing.T) {
	in := withProtectedRoute(t, 1)
	r := in.deployment.Replicas[0]
	defer r.API.Freeze("httproutes")()
	in.moveRoute("second.example.com")
	for _, resource := range captures(`A watch is stuck; listing afresh" resource="([a-z]+)`, r.Log()) {
		if resource != "httproutes" {
			t.Errorf("the sound watch of %s is taken for stuck", resource)
		}
	}
}

func TestWritesLeaveAReplicaThatIsCutOff(t *testing.T) {
	in := newInstallation(t, cluster.NeighbourCRDs()...)
	d := in.Serve(t, cluster.Options{Features: "fqdn", Replicas: 2, Proxied: true})
	cutOff := d.Replicas[0]
	d.Only(cutOff)
	enforces(t, in.Suite) // the API server now has a connection to it, and none to the other
	first := awaitPaths(t, in.Suite, true)[cluster.ValidatePath]

	probing, stop := context.WithCancel(t.Context())
	var probes sync.WaitGroup
	defer probes.Wait()
	defer stop()
	probes.Go(func() { d.ProbeReadiness(probing) })
	mend := cutOff.API.Cut("")
	defer mend()
	e2e.Eventually(t, func() error { return errorUnless(strings.Contains(cutOff.Log(), "Not ready"), "it is still ready") })
	page, _ := cutOff.Get("/readyz?verbose")
	e2e.Contains(t, page, "[-] api-server: no answer")
	e2e.Eventually(t, func() error {
		return errorUnless(d.Service.Connections(cutOff.Address) == 0, "the API server is still connected to it")
	})
	enforces(t, in.Suite)

	// It goes by the last paths that it saw.
	for path, want := range map[string]int{first: http.StatusBadRequest, cluster.ValidatePath + "/forged": http.StatusServiceUnavailable} {
		answer, err := e2e.PostExactly(in.Direct(t), cutOff, path+"?timeout=1s", []byte("{}"))
		e2e.Must(t, errors.Join(err, errorUnless(answer.Status == want, fmt.Sprintf("got %d, want %d", answer.Status, want))))
	}

	mend()
	stop()
	probes.Wait()
	e2e.Must(t, cutOff.WaitReady(t.Context()))
	d.Only(cutOff)
	enforces(t, in.Suite)
}

func TestAReplicaThatMayNotListGoesByTheLastPaths(t *testing.T) {
	d := s.Serve(t, cluster.Options{Features: "fqdn", Args: []string{shortPeriod}})
	r := d.Replicas[0]
	awaitClosed(t, d)
	const forged = cluster.ValidatePath + "/forged"
	rules := s.MustKubectl(t, "", "get", "clusterrole", "hostwarden", "-o", "jsonpath={.rules}")
	setRules := func(rules string) {
		s.MustKubectl(t, "", "patch", "clusterrole", "hostwarden", "--type=merge", "-p", `{"rules":`+rules+`}`)
	}

	t.Log("it may read only its own configurations, and follows those")
	setRules(strings.Replace(rules, `"verbs":["list"]`, `"resourceNames":["none"],"verbs":["list"]`, 1))
	e2e.Eventually(t, func() error {
		out, _ := s.Kubectl(t.Context(), "", "auth", "can-i", "list", "validatingwebhookconfigurations", "--as=system:serviceaccount:hostwarden:hostwarden")
		return errorUnless(strings.HasSuffix(out, "no\n"), "it may still list: "+out)
	})
	awaitChange(t, &s)
	e2e.Must(t, errors.Join(probe(t, r, forged, http.StatusForbidden), probe(t, r, cluster.ValidatePath, http.StatusForbidden)))
	enforces(t, &s)

	t.Log("it may read none")
	setRules(strings.ReplaceAll(rules, "validatingwebhookconfigurations", "nothing"))
	e2e.Eventually(t, func() error { return probe(t, r, forged, http.StatusServiceUnavailable) })
	e2e.Must(t, probe(t, r, cluster.ValidatePath, http.StatusServiceUnavailable))
}

func TestTheTokenChangesOnceAfterAnOutage(t *testing.T) {
	in := newInstallation(t, cluster.NeighbourCRDs()...)
	d := in.Serve(t, cluster.Options{Features: "fqdn", Replicas: 2, Values: []string{"logLevel=2"}})
	for _, r := range d.Replicas {
		r.Kill()
	}
	before := awaitPaths(t, in.Suite, true)[cluster.ValidatePath]
	in.Create(t, cluster.Proxy("default", "a", "contour", "a.example.com")).Refused(t, before)
	const wrote = "Wrote a new token"
	writes := strings.Count(d.Log(), wrote)

	e2e.Must(t, d.Start(t.Context()))
	stays := func(path string) func() error {
		return func() error {
			return errorUnless(awaitPaths(t, in.Suite, true)[cluster.ValidatePath] == path, "the token has changed")
		}
	}
	// Calls may still fail while the Service catches up, and would print a new token too.
	e2e.Consistently(t, 20*time.Second, stays(before))
	after := before
	e2e.Eventually(t, func() error {
		after = awaitPaths(t, in.Suite, true)[cluster.ValidatePath]
		return errorUnless(after != before, "the token that the error has printed is still in use")
	})
	e2e.Consistently(t, 5*time.Second, stays(after))
	if changes := strings.Count(d.Log(), wrote) - writes; changes != 1 {
		t.Errorf("two replicas have changed the token %d times", changes)
	}
	expiries := in.MustKubectl(t, "", "get", "validatingwebhookconfiguration", "hostwarden", "-o", `jsonpath={.metadata.annotations.hostwarden\.io/paths}`)
	until, err := time.Parse(time.RFC3339, captures(after+`":"([^"]+)`, expiries)[0])
	e2e.Must(t, errors.Join(err, errorUnless(time.Until(until) > 23*time.Hour, "at rest the token does not last a day: "+until.String())))
}

func TestReplacingTheWebhookConfigurations(t *testing.T) {
	d := s.Serve(t, cluster.Options{Replicas: 2, Args: []string{shortPeriod}})
	saved := s.MustKubectl(t, "", "get", "validatingwebhookconfiguration", "hostwarden", "-o", "yaml")
	saved = regexp.MustCompile(`(?m)^  resourceVersion: .*\n`).ReplaceAllString(saved, "")
	first := awaitChange(t, &s)
	e2e.Eventually(t, func() error { return probe(t, d.Replicas[0], first, http.StatusForbidden) })

	// The saved copy has the bundle, and a token that has expired.
	l := startLoad(t)
	l.progress()
	s.MustKubectl(t, saved, "replace", "-f", "-")
	l.progress()
	l.stop()

	// Without the bundle the API server trusts no replica, until one has put it back.
	s.MustShell(t, "helm template hostwarden manifests/chart --namespace hostwarden --kube-version 1.34.0 "+
		"-s templates/webhooks.yaml | kubectl replace -f -")
	e2e.Eventually(t, func() error { return errorUnless(len(s.Bundle(t, "Validating")) > 0, "the bundle is not back") })
	e2e.Must(t, s.WaitForAdmission(t.Context()))
	d.Service.Drain()
	enforces(t, &s)
}
