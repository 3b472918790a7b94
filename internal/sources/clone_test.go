package sources

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
)

func ranked(k Kind, uri string, secrets ...*index.Secret) string {
	var names []string
	for _, match := range must(k.Clone(uri)).Rank(secrets) {
		names = append(names, match.Secret.Name)
	}
	return strings.Join(names, " ")
}

func TestRankByType(t *testing.T) {
	secrets := []*index.Secret{
		secret("basic", corev1.SecretTypeBasicAuth, "*://*/*"),
		secret("key", corev1.SecretTypeSSHAuth, "*://*/*"),
		secret("opaque", corev1.SecretTypeOpaque, "*://*/*"),
		secret("tls", corev1.SecretTypeTLS, "*://*/*"),
	}
	for _, c := range []struct{ uri, openShift, shipwright string }{
		{"https://example.com/a", "basic opaque", "basic"},
		{"HTTPS://example.com/a", "basic opaque", ""},
		{"http://example.com/a", "basic opaque", ""},
		{"git://example.com/a", "basic opaque", ""},
		{"ssh://me@example.com/a", "key opaque", "key"},
		{"git@example.com:a", "key opaque", "key"},
		{"me@example.com:a", "key opaque", ""},
		{"git+ssh://example.com/a", "key opaque", ""},
	} {
		got := []string{ranked(buildConfig(), c.uri, secrets...), ranked(build(), c.uri, secrets...)}
		if diff := cmp.Diff([]string{c.openShift, c.shipwright}, got); diff != "" {
			t.Errorf("%s: %s", c.uri, diff)
		}
	}
}

func TestRankByLengthThenName(t *testing.T) {
	twice := secret("z", corev1.SecretTypeOpaque, "*://*/*", "https://dev.example.com/*", "not a pattern")
	got := ranked(buildConfig(), "https://dev.example.com/app",
		twice,
		secret("c", corev1.SecretTypeBasicAuth, "https://*.example.com/*    "),
		secret("b", corev1.SecretTypeOpaque, "https://*.example.com/*"),
		secret("a", corev1.SecretTypeOpaque, "*://*/*", "https://a-long-name-that-does-not-match.example.com/*"),
		secret("unannotated", corev1.SecretTypeOpaque),
		twice,
	)
	if want := "z b c a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// openShiftCases is the form of OpenShift's own test tables.
type openShiftCases struct {
	Patterns []struct{ Pattern, URL, Expected string }
	Injector []struct {
		Secrets []struct {
			Name        string
			Type        corev1.SecretType
			Annotations map[string]string
		}
		URI            string
		ExpectedSecret string `json:"expected_secret"`
	}
}

// TestAgreesWithOpenShift runs a few cases of its own, and OpenShift's too if they lie beside the checkout.
func TestAgreesWithOpenShift(t *testing.T) {
	own := `{"patterns": [{"pattern": "https://(odd)/[odd]?", "expected": "valid"}, {"pattern": "*://*/*", "url": "ftp://example.com/", "expected": "no_match"}]}`
	agreeWithOpenShift(t, []byte(own))
	if theirs, err := os.ReadFile("../../../shared/openshift-uri-cases.json"); err == nil {
		agreeWithOpenShift(t, theirs)
	} else if !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
}

func agreeWithOpenShift(t *testing.T, data []byte) {
	var cases openShiftCases
	if err := json.Unmarshal(data, &cases); err != nil || len(cases.Patterns) == 0 {
		t.Fatalf("read %d cases, with error %v", len(cases.Patterns), err)
	}
	t.Logf("%d patterns, %d choices", len(cases.Patterns), len(cases.Injector))
	for _, c := range cases.Patterns {
		s := secret("s", corev1.SecretTypeOpaque, c.Pattern)
		r, uriErr := index.ParseRepository(c.URL)
		got := "no_match"
		switch {
		case s.Invalid != nil:
			got = "invalid"
		case c.URL == "":
			got = "valid"
		case uriErr == nil && s.Patterns[0].Mismatch(r) == "":
			got = "match"
		}
		if got != c.Expected {
			t.Errorf("%q on %q: got %s, want %s", c.Pattern, c.URL, got, c.Expected)
		}
	}
	for _, c := range cases.Injector {
		var secrets []*index.Secret
		for _, s := range c.Secrets {
			whole := corev1.Secret{Type: s.Type, ObjectMeta: metav1.ObjectMeta{Name: s.Name, Annotations: s.Annotations}}
			secrets = append(secrets, must(index.Decode[index.Secret](must(json.Marshal(whole)))))
		}
		if got, _, _ := strings.Cut(ranked(buildConfig(), c.URI, secrets...), " "); got != c.ExpectedSecret {
			t.Errorf("%s: got Secret %q, want %q", c.URI, got, c.ExpectedSecret)
		}
	}
}

func TestRegistriesAndChartRepositories(t *testing.T) {
	var secrets []*index.Secret
	for name, secretType := range map[string]corev1.SecretType{
		"basic": corev1.SecretTypeBasicAuth, "key": corev1.SecretTypeSSHAuth,
		"opaque": corev1.SecretTypeOpaque, "pull": corev1.SecretTypeDockerConfigJson,
	} {
		secrets = append(secrets, secret(name, secretType, "*://*/*", "oci://*/*"))
	}
	for _, c := range []struct {
		kind      Kind
		uri, want string
	}{
		{helmRepository(), "https://example.com/charts", "basic opaque"},
		{helmRepository(), "oci://example.com/charts", "basic opaque pull"},
		{helmRepository(), "ssh://example.com/charts", ""},
		{ociRepository(), "oci://example.com/org/app", "pull"},
		{ociRepository(), "https://example.com/org/app", ""},
		{gitRepository(), "oci://example.com/org/app", ""},
		{buildConfig(), "oci://example.com/org/app", ""},
		{buildConfig(), "https://example.com/org/app", "basic opaque"},
	} {
		if got := ranked(c.kind, c.uri, secrets...); got != c.want {
			t.Errorf("%s for %s: got %q, want %q", c.kind.Name, c.uri, got, c.want)
		}
	}
}

func TestFluxIsToldHowToRewriteAURL(t *testing.T) {
	for uri, want := range map[string]string{
		"git@example.com:org/app.git":     "write it as ssh://git@example.com/org/app.git",
		"hunter2@example.com:org/app.git": "rewrite the URL, as in ssh://git@example.com/org/app",
	} {
		if got := must(gitRepository().Clone(uri)).Fault(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
}
