package secrets

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

var suite e2e.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Main(m, cluster.BuildConfigs, cluster.Builds, cluster.BuildRuns,
		cluster.GitRepositories, cluster.HelmRepositories, cluster.OCIRepositories))
}

const (
	features = "source-secrets"
	password = "hunter2-in-the-data"
	basic    = corev1.SecretTypeBasicAuth
	sshKey   = corev1.SecretTypeSSHAuth
	opaque   = corev1.SecretTypeOpaque
	pull     = corev1.SecretTypeDockerConfigJson
)

func secret(t *testing.T, namespace, name string, secretType corev1.SecretType, patterns ...string) *unstructured.Unstructured {
	t.Helper()
	obj := e2e.Object(t, "{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, type: %s, data: {password: %[4]s, ssh-privatekey: %[4]s}}",
		namespace, name, secretType, base64.StdEncoding.EncodeToString([]byte(password)))
	annotations := map[string]string{}
	for i, pattern := range patterns {
		annotations[fmt.Sprint("build.openshift.io/source-secret-match-uri-", i+1)] = pattern
	}
	obj.SetAnnotations(annotations)
	if secretType == pull {
		obj.Object["data"] = map[string]any{corev1.DockerConfigJsonKey: base64.StdEncoding.EncodeToString([]byte("{}"))}
	}
	return obj
}

func buildConfig(t *testing.T, namespace, uri string) *unstructured.Unstructured {
	t.Helper()
	return e2e.Object(t, "{apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {namespace: %s, generateName: app-}, spec: {source: {git: {uri: %q}}}}", namespace, uri)
}

func shipwrightBuild(t *testing.T, namespace, uri string) *unstructured.Unstructured {
	t.Helper()
	return e2e.Object(t, "{apiVersion: shipwright.io/v1beta1, kind: Build, metadata: {namespace: %s, generateName: app-}, spec: {source: {type: Git, git: {url: %q}}}}", namespace, uri)
}

func createAsDev(t *testing.T, obj *unstructured.Unstructured) e2e.Result {
	return suite.Write(t, "dev", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Create(t.Context(), obj, metav1.CreateOptions{})
	})
}

// fields has, for each kind, the path of its URL and that of its Secret's name.
var fields = map[string]struct{ apiVersion, url, secret string }{
	"BuildConfig":    {"build.openshift.io/v1", "spec.source.git.uri", "spec.source.sourceSecret.name"},
	"Build":          {"shipwright.io/v1beta1", "spec.source.git.url", "spec.source.git.cloneSecret"},
	"BuildRun":       {"shipwright.io/v1beta1", "spec.build.spec.source.git.url", "spec.build.spec.source.git.cloneSecret"},
	"GitRepository":  {"source.toolkit.fluxcd.io/v1", "spec.url", "spec.secretRef.name"},
	"HelmRepository": {"source.toolkit.fluxcd.io/v1", "spec.url", "spec.secretRef.name"},
	"OCIRepository":  {"source.toolkit.fluxcd.io/v1", "spec.url", "spec.secretRef.name"},
}

const allKinds = "sourceSecrets.kinds={BuildConfig,Build,BuildRun,GitRepository,HelmRepository,OCIRepository}"

// source returns an object of any kind, which names a Secret unless that is "".
func source(t *testing.T, kind, namespace, name, uri, secret string) *unstructured.Unstructured {
	t.Helper()
	obj := e2e.Object(t, "{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}", fields[kind].apiVersion, kind, namespace, name)
	if strings.HasSuffix(kind, "Repository") {
		obj.Object["spec"] = map[string]any{"interval": "1m"}
	}
	if kind == "OCIRepository" {
		uri = strings.Replace(uri, "https://", "oci://", 1)
	}
	e2e.Must(t, unstructured.SetNestedField(obj.Object, uri, strings.Split(fields[kind].url, ".")...))
	if secret != "" {
		e2e.Must(t, unstructured.SetNestedField(obj.Object, secret, strings.Split(fields[kind].secret, ".")...))
	}
	return obj
}

func secretOf(build *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(build.Object, strings.Split(fields[build.GetKind()].secret, ".")...)
	return name
}

func wantSecret(t *testing.T, build *unstructured.Unstructured, want string) {
	t.Helper()
	if got := secretOf(build); got != want {
		t.Errorf("%s with source %v got Secret %q, want %q", build.GetKind(), build.Object["spec"], got, want)
	}
}

// store applies Secrets, and waits until the only replica has cached every Secret in the cluster.
func store(t *testing.T, d *cluster.Deployment, secrets ...*unstructured.Unstructured) {
	t.Helper()
	e2e.Must(t, suite.Apply(t.Context(), secrets...))
	want := 1 // the CA has a cache of its own
	for _, secretType := range []corev1.SecretType{basic, sshKey, opaque, pull} {
		list, err := suite.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).List(t.Context(), metav1.ListOptions{FieldSelector: "type=" + string(secretType)})
		e2e.Must(t, err)
		want += len(list.Items)
	}
	e2e.Eventually(t, func() error {
		if got := int(d.Replicas[0].Metrics().Sum("hostwarden_cache_objects", `resource="secrets"`)); got != want {
			return fmt.Errorf("%d of %d Secrets are cached", got, want)
		}
		return nil
	})
}
