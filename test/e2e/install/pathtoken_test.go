package install

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// shortPeriod leaves the API server a grace of three seconds.
const shortPeriod = "--path-token-period=6s"

// awaitPaths waits until both configurations have a token, or with false until neither has.
func awaitPaths(t *testing.T, s *e2e.Suite, tokens bool) (paths cluster.Paths) {
	t.Helper()
	e2e.Eventually(t, func() (err error) {
		paths, err = s.Paths(t.Context())
		return errors.Join(err, paths.WantTokens(tokens))
	})
	return paths
}

// awaitChange returns as soon as the validating configuration has another token, and gives the path before.
func awaitChange(t *testing.T, s *e2e.Suite) (previous string) {
	t.Helper()
	previous = awaitPaths(t, s, true)[cluster.ValidatePath]
	e2e.Eventually(t, func() error {
		return errorUnless(awaitPaths(t, s, true)[cluster.ValidatePath] != previous, "the token is the same")
	})
	return previous
}

func awaitClosed(t *testing.T, d *cluster.Deployment) {
	t.Helper()
	e2e.Eventually(t, func() error { return errorUnless(d.Sum("hostwarden_plain_path_open") == 0, "a plain path is open") })
}

// probe sends a body that is no review, which gets 400 on an accepted path.
func probe(t *testing.T, r *cluster.Replica, path string, want int) error {
	answer, err := e2e.PostExactly(s.Direct(t), r, path, []byte("{}"))
	return errors.Join(err, errorUnless(answer.Status == want, fmt.Sprintf("%s got %d %s, want %d", path, answer.Status, answer.Body, want)))
}

func buildReview(t *testing.T, namespace string) []byte {
	build := e2e.Object(t, `{apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {namespace: %s, name: app},
		spec: {source: {git: {uri: "https://git.example/app"}}}}`, namespace)
	var review admissionv1.AdmissionReview
	e2e.Must(t, json.Unmarshal(e2e.CreateReview(build), &review))
	review.Request.Resource = metav1.GroupVersionResource{Group: "build.openshift.io", Version: "v1", Resource: "buildconfigs"}
	review.Request.Object = runtime.RawExtension{Object: build}
	review.Request.UserInfo.Username, review.Request.UserInfo.Groups = "admin", []string{"system:masters"}
	body, err := json.Marshal(review)
	e2e.Must(t, err)
	return body
}

func TestAReviewWithoutTheTokenIsRefused(t *testing.T) {
	d := s.Serve(t, cluster.Options{Proxied: true, Args: []string{shortPeriod, "-v=10"}})
	r, direct, namespace := d.Replicas[0], s.Direct(t), s.Namespace(t)
	s.MustApply(t, `{apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, stringData: {password: x}, metadata: {namespace: %s,
		name: deploy-key, annotations: {build.openshift.io/source-secret-match-uri-1: "https://git.example/*"}}}`, namespace)
	host := namespace + ".example.com"
	reviews := map[string][]byte{
		cluster.ValidatePath: e2e.CreateReview(cluster.Proxy(namespace, "stranger", "contour", host)),
		cluster.MutatePath:   buildReview(t, namespace),
	}
	expired := awaitChange(t, &s)
	e2e.Eventually(t, func() error { return probe(t, r, expired, http.StatusForbidden) })
	awaitClosed(t, d)

	lists := func() int {
		return strings.Count(strings.Join(r.API.Requests(), "\n"), "/validatingwebhookconfigurations?limit")
	}
	const each = 50
	listsBefore, countBefore, began := lists(), d.Sum("hostwarden_forbidden_requests_total"), time.Now()
	for plain, review := range reviews {
		cluster.Parallel(each, each, func(i int) {
			target := []string{plain, plain + "/" + strings.Repeat("a", 26)}[i%2]
			answer, err := e2e.PostExactly(direct, r, target, review)
			if err != nil || answer.Status != http.StatusForbidden || answer.Response != nil || strings.Contains(answer.Body, "deploy-key") {
				t.Errorf("%s got %+v, error %v", target, answer, err)
			}
		})
	}
	if made, took := lists()-listsBefore, time.Since(began); float64(made) > 6+2*took.Seconds() {
		t.Errorf("%d requests led to %d lists in %s", 2*each, made, took)
	}
	if counted := d.Sum("hostwarden_forbidden_requests_total") - countBefore; counted != 2*each {
		t.Errorf("%v refusals are counted, want %d", counted, 2*each)
	}
	s.Create(t, cluster.Proxy(namespace, "owner", "contour", host)).Admitted(t)

	// With the token, the very same reviews do get answers.
	var paths cluster.Paths
	for plain, want := range map[string]string{cluster.ValidatePath: "/owner", cluster.MutatePath: "deploy-key"} {
		e2e.Eventually(t, func() error {
			paths = awaitPaths(t, &s, true)
			answer, err := e2e.PostExactly(direct, r, paths[plain], reviews[plain])
			if answer.Response != nil {
				answer.Body += string(answer.Response.Patch)
			}
			return errors.Join(err, errorUnless(strings.Contains(answer.Body, want), plain+" got "+answer.Body))
		})
	}

	metrics, err := r.Get("/metrics")
	e2e.Must(t, err)
	printed := r.Log() + metrics + s.MustShell(t, "hostwarden audit -v=10 2>&1 || true; hostwarden config; hostwarden snapshot")
	e2e.Contains(t, printed, "Wrote a new token", "fieldManager=hostwarden-paths")
	for _, secret := range []string{expired, paths[cluster.ValidatePath], paths[cluster.MutatePath]} {
		if strings.Contains(printed, path.Base(secret)) {
			t.Errorf("the token of %s is printed", secret)
		}
	}
	if strings.Contains(printed, "no ValidatingWebhookConfiguration calls it") {
		t.Error("the audit does not know a path with a token")
	}
}

func TestNoWriteFailsWhileTheTokenChanges(t *testing.T) {
	opts := cluster.Options{Replicas: 2, Proxied: true, Args: []string{shortPeriod}}
	d := s.Serve(t, opts)
	objects, err := opts.Render(t.Context())
	e2e.Must(t, err)
	// This replica hears of no change, and must learn each path by a live read.
	frozen := d.Replicas[1]
	defer frozen.API.Freeze("validatingwebhookconfigurations")()
	defer frozen.API.Freeze("mutatingwebhookconfigurations")()
	late, err := d.AddReplica(t.Context(), "", objects)
	e2e.Must(t, err)

	l := startLoad(t)
	for range 2 {
		awaitChange(t, &s)
		l.progress()
	}
	e2e.Must(t, late.Start(t.Context()))
	awaitClosed(t, d)
	e2e.Must(t, s.Apply(t.Context(), objects...))
	l.progress()
	awaitChange(t, &s)
	l.progress()
	l.stop()
	if refused := d.Sum("hostwarden_forbidden_requests_total"); refused != 0 {
		t.Errorf("%v reviews got 403", refused)
	}
	for i, r := range d.Replicas {
		if r.Metrics().Sum("hostwarden_reviews_total") == 0 {
			t.Errorf("replica %d has had no review", i)
		}
	}
}

func TestANewReplicaKnowsThePreviousPath(t *testing.T) {
	d := s.Serve(t, cluster.Options{Features: "fqdn"})
	r := d.Replicas[0]
	first := awaitPaths(t, &s, true)[cluster.ValidatePath]
	r.Stop()
	s.MustKubectl(t, "", "annotate", "validatingwebhookconfiguration", "hostwarden", "hostwarden.io/paths-")
	e2e.Must(t, r.Start(t.Context()))
	e2e.Eventually(t, func() error {
		return errorUnless(awaitPaths(t, &s, true)[cluster.ValidatePath] != first, "a token of unknown age is not replaced")
	})

	r.Stop()
	e2e.Must(t, r.Start(t.Context()))
	e2e.Must(t, probe(t, r, first, http.StatusBadRequest))
	e2e.Must(t, probe(t, r, first+"a", http.StatusForbidden))
	e2e.Must(t, probe(t, r, cluster.MutatePath+"/"+path.Base(first), http.StatusForbidden))
}

// resets fails the test unless each command succeeds while there is a token, and leaves plain paths that work.
func (in *installation) resets(commands ...string) {
	t, r := in.t, in.deployment.Replicas[0]
	for _, command := range commands {
		awaitPaths(t, in.Suite, true)
		in.MustShell(t, command)
		// The replica has only just written a token, and does not fight for the field.
		e2e.Consistently(t, time.Second, func() error {
			paths, err := in.Paths(t.Context())
			return errors.Join(err, paths.WantTokens(false))
		})
		enforces(t, in.Suite)
		r.Stop() // which spares the test the rest of that pause
		e2e.Must(t, r.Start(t.Context()))
	}
}

func TestHelmResetsThePaths(t *testing.T) {
	installWithHelm(t).resets(
		"helm upgrade hostwarden manifests/chart --namespace hostwarden --reuse-values --server-side=true",
		"helm rollback hostwarden 1 --namespace hostwarden --server-side=true",
		"helm upgrade hostwarden manifests/chart --namespace hostwarden --reuse-values --server-side=false",
	)
}

func TestKubectlResetsThePaths(t *testing.T) {
	const serverSide = "kubectl apply --server-side -f manifests/install.yaml"
	in := newInstallation(t, cluster.NeighbourCRDs()...)
	objects, err := cluster.Parse(read(t, "manifests/install.yaml"))
	e2e.Must(t, err)
	in.deployment, err = in.Prepare(cluster.Options{Args: []string{"--shutdown-delay=0s"}})
	e2e.Must(t, err)
	e2e.RemoveAtEnd(t, in.deployment)
	in.MustShell(t, serverSide)
	e2e.Must(t, in.deployment.Adopt(t.Context(), objects))
	e2e.Must(t, in.deployment.Start(t.Context()))
	in.resets(serverSide, "kubectl apply -f manifests/install.yaml")
}

func TestNoTokenWhileAPodMayNotAnswerIt(t *testing.T) {
	d := s.Serve(t, cluster.Options{Args: []string{shortPeriod}})
	unmarked := render(t, "pathToken.enabled=false")
	stayPlain := func() {
		t.Helper()
		awaitPaths(t, &s, false)
		e2e.Consistently(t, 4*time.Second, func() error {
			paths, err := s.Paths(t.Context())
			return errors.Join(err, paths.WantTokens(false))
		})
		enforces(t, &s)
	}
	pods := func(selector string) []string {
		return strings.Fields(s.MustKubectl(t, "", "get", "pods", "-n", cluster.Namespace, "-l", selector, "-o", "name"))
	}
	patch := func(pod, patch string, args ...string) {
		s.MustKubectl(t, "", append([]string{"patch", pod, "-n", cluster.Namespace, "--type=merge", "-p", patch}, args...)...)
	}

	awaitClosed(t, d)
	_, err := d.AddReplica(t.Context(), "", unmarked)
	e2e.Must(t, err)
	stayPlain()
	patch(pods("!" + cluster.PathTokenMark)[0], `{"status": {"phase": "Failed"}}`, "--subresource=status")
	awaitPaths(t, &s, true)

	// With the strategy Recreate, the last Pod goes before the first of another template comes.
	last := pods(cluster.PathTokenMark)[0]
	patch(last, `{"metadata": {"finalizers": ["example.com/shutting-down"]}}`)
	e2e.Must(t, d.Replicas[0].DeletePod(t.Context()))
	awaitPaths(t, &s, false)
	patch(last, `{"metadata": {"finalizers": null}}`)
	_, err = d.AddReplica(t.Context(), "", render(t))
	e2e.Must(t, err)
	awaitPaths(t, &s, true)

	// An older chart's roles come before its Pods.
	e2e.Must(t, s.Apply(t.Context(), cluster.OfKind(unmarked, "ClusterRole"), cluster.OfKind(unmarked, "Role")))
	stayPlain()
	_, err = d.Replicas[0].Get("/readyz?verbose")
	e2e.Must(t, err)
}

func TestAHandWrittenConfigurationKeepsWorking(t *testing.T) {
	d := s.Serve(t, cluster.Options{Args: []string{shortPeriod}})
	r, namespace := d.Replicas[0], s.Namespace(t)
	awaitClosed(t, d)
	write := func(service, operation string) {
		s.MustApply(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: by-hand}
webhooks:
- name: proxies.example.com
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  clientConfig: {service: {namespace: %s, name: %s, path: /v1/validate}, caBundle: %s}
  rules: [{apiGroups: [projectcontour.io], apiVersions: [v1], resources: [httpproxies], operations: [%s]}]
`, cluster.Namespace, service, base64.StdEncoding.EncodeToString(s.Bundle(t, "Validating")), operation)
		e2e.Must(t, s.WaitForAdmission(t.Context()))
	}
	config := e2e.WebhookConfig(t, "Validating")
	config.SetName("by-hand")

	write("another-product", "CONNECT") // which no HTTPProxy has, so the API server never calls that Service
	defer s.Delete(t, config)
	e2e.Must(t, probe(t, r, cluster.ValidatePath, http.StatusForbidden))

	write("hostwarden", "CREATE")
	before := d.Sum("hostwarden_reviews_total")
	s.Create(t, cluster.Proxy(namespace, "a", "contour", namespace+".example.com")).Admitted(t)
	if reviews := d.Sum("hostwarden_reviews_total") - before; reviews != 2 || d.Sum("hostwarden_plain_path_open") != 1 {
		t.Errorf("two configurations led to %v reviews, or the plain path is not said to be open", reviews)
	}
	e2e.Contains(t, r.Log(), `names a path with no token" configurations=["by-hand"]`)
	e2e.Must(t, probe(t, r, cluster.MutatePath, http.StatusForbidden))

	write("another-product", "CONNECT")
	e2e.Eventually(t, func() error { return probe(t, r, cluster.ValidatePath, http.StatusForbidden) })
}
