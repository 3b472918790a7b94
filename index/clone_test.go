package index

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func secretWith(t *testing.T, name string, secretType corev1.SecretType, annotations map[string]string) *Secret {
	t.Helper()
	data, err := json.Marshal(corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Type: secretType, StringData: map[string]string{"password": "hunter2"},
	})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Decode[Secret](data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func secretFor(t *testing.T, name string, secretType corev1.SecretType, patterns ...string) *Secret {
	t.Helper()
	annotations := map[string]string{}
	for i, pattern := range patterns {
		annotations[fmt.Sprint(patternPrefix, i)] = pattern
	}
	return secretWith(t, name, secretType, annotations)
}

func rankedNames(t *testing.T, kind BuildKind, uri string, secrets ...*Secret) string {
	t.Helper()
	clone, err := NewClone(kind, uri)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, match := range clone.Rank(secrets) {
		names = append(names, match.Secret.Name)
	}
	return strings.Join(names, " ")
}

func TestSecretKeepsOnlyPatterns(t *testing.T) {
	s := secretWith(t, "s", corev1.SecretTypeOpaque, map[string]string{
		corev1.LastAppliedConfigAnnotation: `{"stringData":{"password":"hunter2"}}`,
		patternPrefix + "short":            "*://*/*",
		patternPrefix + "long":             " https://example.com/*\n",
		patternPrefix + "bad":              "https://me:hunter2@example.com/*",
		strings.ToUpper(patternPrefix):     "https://other.example/*",
	})
	if kept := fmt.Sprintf("%#v", s); strings.Contains(kept, "hunter2") {
		t.Errorf("kept a password in %s", kept)
	}
	want := "[https://example.com/* *://*/*] [the pattern in annotation build.openshift.io/source-secret-match-uri-bad matches nothing: " +
		"it holds user info; remove all before the host, up to the @]"
	if diff := cmp.Diff(want, fmt.Sprint(s.Patterns, s.Invalid)); diff != "" {
		t.Error(diff)
	}
}

func TestRankByType(t *testing.T) {
	secrets := []*Secret{
		secretFor(t, "basic", corev1.SecretTypeBasicAuth, "*://*/*"),
		secretFor(t, "key", corev1.SecretTypeSSHAuth, "*://*/*"),
		secretFor(t, "opaque", corev1.SecretTypeOpaque, "*://*/*"),
		secretFor(t, "tls", corev1.SecretTypeTLS, "*://*/*"),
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
		got := []string{rankedNames(t, OpenShiftBuild, c.uri, secrets...), rankedNames(t, ShipwrightBuild, c.uri, secrets...)}
		if diff := cmp.Diff([]string{c.openShift, c.shipwright}, got); diff != "" {
			t.Errorf("%s: %s", c.uri, diff)
		}
	}
}

func TestRankByLengthThenName(t *testing.T) {
	twice := secretFor(t, "z", corev1.SecretTypeOpaque, "*://*/*", "https://dev.example.com/*", "not a pattern")
	got := rankedNames(t, OpenShiftBuild, "https://dev.example.com/app",
		twice,
		secretFor(t, "c", corev1.SecretTypeBasicAuth, "https://*.example.com/*    "),
		secretFor(t, "b", corev1.SecretTypeOpaque, "https://*.example.com/*"),
		secretFor(t, "a", corev1.SecretTypeOpaque, "*://*/*", "https://a-long-name-that-does-not-match.example.com/*"),
		secretFor(t, "unannotated", corev1.SecretTypeOpaque),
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
	if theirs, err := os.ReadFile("../../shared/openshift-uri-cases.json"); err == nil {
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
		p, err := parsePattern(c.Pattern)
		r, uriErr := ParseRepository(c.URL)
		got := "no_match"
		switch {
		case err != nil:
			got = "invalid"
		case c.URL == "":
			got = "valid"
		case uriErr == nil && p.Mismatch(r) == "":
			got = "match"
		}
		if got != c.Expected {
			t.Errorf("%q on %q: got %s, want %s", c.Pattern, c.URL, got, c.Expected)
		}
	}
	for _, c := range cases.Injector {
		var secrets []*Secret
		for _, s := range c.Secrets {
			secrets = append(secrets, secretWith(t, s.Name, s.Type, s.Annotations))
		}
		if got, _, _ := strings.Cut(rankedNames(t, OpenShiftBuild, c.URI, secrets...), " "); got != c.ExpectedSecret {
			t.Errorf("%s: got Secret %q, want %q", c.URI, got, c.ExpectedSecret)
		}
	}
}
