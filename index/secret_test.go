package index

import (
	"encoding/json"
	"fmt"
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
