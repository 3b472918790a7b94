package offline

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// dice makes manifests over few names and hosts, so that they clash often.
type dice struct {
	*rand.Rand
	namespace string
}

func (d dice) pick(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) host() string {
	return d.pick("a", "b", "c", "d", "e", "f") + "." + d.namespace + ".example"
}

func (d dice) object(apiVersion, kind, name, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, %s}, %s}", apiVersion, kind, d.namespace, name, metadata, rest)
}

// surroundings are the objects that no rule judges.
func (d dice) surroundings() []string {
	const gatewayAPI = "gateway.networking.k8s.io/v1"
	objects := []string{d.object(gatewayAPI, "Gateway", "edge", "",
		fmt.Sprintf("spec: {gatewayClassName: istio, listeners: [{name: http, protocol: HTTP, port: 80, hostname: '*.%s.example'}]}", d.namespace))}
	for i := range 4 {
		objects = append(objects,
			d.object(gatewayAPI, "HTTPRoute", fmt.Sprint("r", i), "", fmt.Sprintf("spec: {parentRefs: [{name: edge}], hostnames: [%s, %s]}", d.host(), d.host())),
			d.object("v1", "Secret", fmt.Sprint("s", i),
				fmt.Sprintf("annotations: {build.openshift.io/source-secret-match-uri-1: '%s://%s/*'}", d.pick("*", "https"), d.pick("*", "*.example", "*.example", d.host())),
				"type: "+d.pick("Opaque", "kubernetes.io/basic-auth", "kubernetes.io/ssh-auth")+", stringData: {password: x, ssh-privatekey: x}"))
	}
	return objects
}

func (d dice) judged() string {
	name, uri := fmt.Sprint("o", d.IntN(10)), d.pick("https://", "http://", "ssh://", "ftp://")+d.host()+"/app"
	switch d.IntN(10) {
	case 0:
		return d.object("build.openshift.io/v1", "BuildConfig", name, "", "spec: {source: {git: {uri: '"+uri+"'}}}")
	case 1:
		return d.object("shipwright.io/v1beta1", "Build", name, "", "spec: {source: {git: {url: '"+uri+"'}}}")
	case 2, 3, 4:
		return d.object("hostwarden.io/v1alpha1", "AuthPolicy", name, "", fmt.Sprintf("spec: {targetRef: {%s}, rules: [%s], authScheme: {%sauthentication: {all: {anonymous: {}}}}}",
			d.pick("kind: Gateway, name: edge", "kind: HTTPRoute, name: r0", "kind: HTTPRoute, name: r1", "kind: HTTPRoute, name: r2", "kind: HTTPRoute, name: r3", "kind: HTTPRoute, name: gone"),
			d.pick("", "", "{methods: [GET]}", "{methods: [get]}", "{hosts: ["+d.host()+"]}", "{hosts: ["+d.host()+"], paths: [/a*]}"),
			d.pick("", "", "", "", "", "hosts: [x], ")))
	}
	return d.object("projectcontour.io/v1", "HTTPProxy", name,
		d.pick("", "", "", "", "annotations: {kubernetes.io/ingress.class: internal}"),
		fmt.Sprintf("spec: {ingressClassName: '%s', virtualhost: {fqdn: %s}}", d.pick("public", "public", "public", "public", "internal", "other", ""), d.host()))
}

// TestCheckAgreesWithTheWebhook checks random manifests, applies them, and compares the verdicts: first
// with no cluster, and then twice more on top of what that has left.
func TestCheckAgreesWithTheWebhook(t *testing.T) {
	suite.Serve(t, cluster.Options{Args: []string{classes}})
	suite.PlayAuthorino(t) // some denials stay until it has spoken
	var all []string
	for seed := range uint64(3) {
		d := dice{rand.New(rand.NewPCG(seed, 1)), suite.Namespace(t)}
		for round := range 3 {
			documents, args := d.surroundings(), []string{"check", "-o", "json", "--show-generated", "-"}
			if round > 0 {
				documents, args = nil, append(args, "--cluster")
			}
			for range 25 {
				documents = append(documents, d.judged())
			}
			text := "--- " + strings.Join(documents, "\n--- ")
			out := hostwarden(t, suite.Kubeconfig, text, args...)
			var checked findings
			if err := json.Unmarshal([]byte(out.stdout), &checked); err != nil || out.code == 2 {
				t.Fatalf("got %+v and error %v", out, err)
			}
			actual := applyAll(t, documents)
			if diff := cmp.Diff(actual, predicted(checked)); diff != "" {
				t.Fatalf("seed %d, round %d (-webhook +check):\n%s\n%s", seed, round, diff, text)
			}
			awaitGenerated(t, checked.Generated.Objects)
			all = append(all, actual...)
		}
	}
	e2e.Contains(t, strings.Join(all, "\n"), "is held by HTTPProxy", "is not allowed", "is ignored", "is already the target",
		"is not served by", "does not exist", "admitted late", "gets s", "cannot be matched")
}

// predicted words a report as applyAll words what happens.
func predicted(checked findings) []string {
	var verdicts []string
	for _, f := range checked.Findings {
		switch {
		case f.Rule == "auth-accepted", f.Rule == "auth-enforced": // what a later object does to an admitted policy shows in the generated objects
		case f.Severity == "error":
			verdicts = append(verdicts, fmt.Sprintf("%02d refused: %s", f.Object.Line, f.Message))
		case f.Rule == "admission":
			verdicts = append(verdicts, fmt.Sprintf("%02d warned: %s", f.Object.Line, f.Message))
		case f.Rule == "order":
			verdicts = append(verdicts, fmt.Sprintf("%02d admitted late", f.Object.Line))
		}
	}
	for _, b := range checked.Generated.Builds {
		if b.Secret != "" {
			verdicts = append(verdicts, fmt.Sprintf("%02d gets %s matches %s", b.Object.Line, b.Secret, b.Pattern))
		}
	}
	return slices.Sorted(slices.Values(verdicts))
}

// applyAll applies documents in order, and the last definition of each refused object again for as long
// as anything is admitted.
func applyAll(t *testing.T, documents []string) []string {
	objects, last := map[int]*unstructured.Unstructured{}, map[string]int{}
	var todo []int
	for i, document := range documents {
		obj := e2e.Object(t, "%s", document)
		objects[i+1], last[obj.GetKind()+obj.GetName()], todo = obj, i+1, append(todo, i+1)
	}
	var verdicts []string
	for pass, stuck := 0, false; len(todo) > 0; pass++ {
		var refused []int
		for _, line := range todo {
			result := apply(t, objects[line])
			say := func(verdict string) { verdicts = append(verdicts, fmt.Sprintf("%02d %s", line, verdict)) }
			switch {
			case result.Err != nil && !stuck && last[objects[line].GetKind()+objects[line].GetName()] == line:
				refused = append(refused, line)
				continue
			case result.Err != nil:
				_, message, _ := strings.Cut(result.Err.Error(), "denied the request: ")
				say("refused: " + message)
			case pass > 0:
				say("admitted late")
			case result.Object.GetAnnotations()["hostwarden.io/source-secret"] != "":
				say("gets " + result.Object.GetAnnotations()["hostwarden.io/source-secret"])
			}
			for _, warning := range result.Warnings {
				say("warned: " + warning)
			}
		}
		todo, stuck = refused, len(refused) == len(todo)
	}
	return slices.Sorted(slices.Values(verdicts))
}

// apply creates or replaces an object, and gives the server's caches time to show it.
func apply(t *testing.T, obj *unstructured.Unstructured) (result e2e.Result) {
	e2e.Eventually(t, func() error {
		result = suite.Write(t, "", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			live, err := client.Get(t.Context(), obj.GetName(), metav1.GetOptions{})
			if err != nil {
				return client.Create(t.Context(), obj, metav1.CreateOptions{})
			}
			// This waits for the API server's cache. It would otherwise try a stale object first, and pass on those warnings too.
			if _, err := client.List(t.Context(), metav1.ListOptions{}); err != nil {
				return nil, err
			}
			next := obj.DeepCopy()
			next.SetResourceVersion(live.GetResourceVersion())
			return client.Update(t.Context(), next, metav1.UpdateOptions{})
		})
		if apierrors.IsConflict(result.Err) || result.Err != nil && strings.Contains(result.Err.Error(), "is reserved for") {
			return result.Err
		}
		return nil
	})
	if result.Err == nil && obj.GetKind() == "AuthPolicy" {
		e2e.Eventually(t, func() error {
			live, err := suite.Get(t, obj)
			e2e.Must(t, err)
			conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
			if len(conditions) == 0 || conditions[0].(map[string]any)["observedGeneration"] != live.GetGeneration() {
				return errors.New("the policy is not reconciled")
			}
			return nil
		})
	}
	return result
}

// awaitGenerated waits until the reconciler has written what check has shown.
func awaitGenerated(t *testing.T, shown []json.RawMessage) {
	for _, data := range shown {
		want := e2e.Object(t, "%s", data)
		// The AuthConfig CRD adds defaults to the scheme.
		path := map[string][]string{"AuthConfig": {"spec", "hosts"}, "AuthorizationPolicy": {"spec"}, "EnvoyFilter": {"spec"}}[want.GetKind()]
		e2e.Eventually(t, func() error {
			got, err := suite.Get(t, want)
			if err != nil {
				return err
			}
			wanted, _, _ := unstructured.NestedFieldNoCopy(want.Object, path...)
			written, _, _ := unstructured.NestedFieldNoCopy(got.Object, path...)
			if hosts, ok := written.([]any); ok {
				// The name that marks a revision may be listed.
				written = slices.DeleteFunc(hosts, func(host any) bool { return strings.HasPrefix(host.(string), "probe/") })
			}
			if diff := cmp.Diff(wanted, written); diff != "" {
				return fmt.Errorf("%s %s: %s", want.GetKind(), want.GetName(), diff)
			}
			return nil
		})
	}
}

// findings is the JSON of check, as a program that depends on it would declare it.
type findings struct {
	Findings []struct {
		Severity, Rule, Message string
		Object                  struct{ Line int }
	}
	Generated struct {
		Objects []json.RawMessage
		Builds  []struct {
			Object          struct{ Line int }
			Secret, Pattern string
		}
	}
}
