package sources

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secret(name string, secretType corev1.SecretType, patterns ...string) *index.Secret {
	s := corev1.Secret{Type: secretType, ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Annotations: map[string]string{}}}
	for i, pattern := range patterns {
		s.Annotations[fmt.Sprint("build.openshift.io/source-secret-match-uri-", i)] = pattern
	}
	return must(index.Decode[index.Secret](must(json.Marshal(s))))
}

func TestWhichTypesSuit(t *testing.T) {
	secrets := []*index.Secret{
		secret("basic", corev1.SecretTypeBasicAuth, "*://*/*"), secret("key", corev1.SecretTypeSSHAuth, "*://*/*"),
		secret("opaque", corev1.SecretTypeOpaque, "*://*/*"), secret("other", OtherType, "*://*/*"), secret("elsewhere", OtherType, "*://elsewhere/*"),
	}
	names := func(matches []Match) string {
		var names []string
		for _, m := range matches {
			names = append(names, m.Secret.Name)
		}
		return strings.Join(names, " ")
	}
	for _, c := range []struct {
		kind      Kind
		uri, want string
	}{
		{gitRepository(), "https://example.com/a", "basic opaque, not key other"},
		{gitRepository(), "http://example.com/a", "basic opaque, not key other"},
		{gitRepository(), "ssh://git@example.com/a", "opaque, not basic key other"},
		{gitRepository(), "git@example.com:a", ", not basic key opaque other"},
		{gitRepository(), "git://example.com/a", ", not basic key opaque other"},
		{buildRun(), "https://example.com/a", "basic, not key opaque other"},
		{buildRun(), "git@example.com:a", "key, not basic opaque other"},
	} {
		clone := must(c.kind.Clone(c.uri))
		if got := names(clone.Rank(secrets)) + ", not " + names(clone.Unsuitable(secrets)); got != c.want {
			t.Errorf("%s for %s: got %q, want %q", c.kind.Name, c.uri, got, c.want)
		}
	}
}

// Each kind must read its Secret from the field that it writes.
func TestGiveAndWithdraw(t *testing.T) {
	s := secret("git", corev1.SecretTypeBasicAuth, "*://*/*")
	for _, k := range Kinds() {
		data := must(must(k.Decode([]byte("{}"))).Give(Match{Secret: s, Pattern: s.Patterns[0]}).Patch.Apply([]byte("{}")))
		given := must(k.Decode(data))
		withdrawn := must(k.Decode(must(given.Withdraw().Patch.Apply(data))))
		if given.Chosen() != "git" || withdrawn.Secret != nil || len(withdrawn.annotations) > 0 {
			t.Errorf("%s: got %+v, and then %+v", k.Name, given, withdrawn)
		}
	}
}

// The chart watches the fields that a kind declares, so its source must depend on just those.
func TestDeclaredFieldsAreThoseThatAreRead(t *testing.T) {
	for _, k := range Kinds() {
		const url = "oci://example.com/a"
		object := must(Patch{{k.URLField, url}, {[]string{"spec", "type"}, "oci"}}.Apply([]byte("{}")))
		if got := must(k.Decode(object)).Source; got != (Source{URI: url}) {
			t.Errorf("%s: got %+v", k.Name, got)
		}
		for name, value := range map[string]any{"provider": "aws", "type": "default"} {
			field := []string{"spec", name}
			exempt := must(k.Decode(must(Patch{{field, value}}.Apply(object)))).Exempt
			declared := slices.ContainsFunc(k.Deciding, func(f []string) bool { return slices.Equal(f, field) })
			if declared != (exempt != "") {
				t.Errorf("%s: spec.%s is declared: %v, and gives the exemption %q", k.Name, name, declared, exempt)
			}
		}
	}
}

func TestIndexKeysAreBounded(t *testing.T) {
	many := func(format string) *index.Secret {
		var patterns []string
		for i := range 200 {
			patterns = append(patterns, fmt.Sprintf(format, i))
		}
		return secret("s", corev1.SecretTypeOpaque, patterns...)
	}
	for format, want := range map[string]string{
		"https://a.example/org/*%d": "team/a.example/org/",
		"https://a.example/%d/*":    "team/a.example/",
		"https://%d.example/*":      "team/*/",
	} {
		if diff := cmp.Diff([]string{want}, IndexKeys(many(format))); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
}

func TestPatternLimits(t *testing.T) {
	long := "https://a.example/" + strings.Repeat("x", 2048-len("https://a.example/"))
	for _, c := range []struct {
		pattern              string
		count, valid, faults int
	}{{"*://*/*", 256, 256, 0}, {"*://*/*", 257, 0, 1}, {"invalid", 3900, 0, 1}, {long, 16, 16, 0}, {long, 17, 0, 1}} {
		if s := secret("s", corev1.SecretTypeOpaque, slices.Repeat([]string{c.pattern}, c.count)...); len(s.Patterns) != c.valid || len(s.Invalid) != c.faults {
			t.Errorf("%d of %.20s: got %d valid and %d invalid", c.count, c.pattern, len(s.Patterns), len(s.Invalid))
		}
	}
}
