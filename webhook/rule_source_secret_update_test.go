package webhook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hostwarden/hostwarden/index"
)

func TestSourceSecretOnUpdate(t *testing.T) {
	const (
		record   = `"hostwarden.io/source-secret": "old matches https://a.example/*"`
		withdraw = `[{"op":"remove","path":"/spec/source/git/cloneSecret"},{"op":"remove","path":"/metadata/annotations"}]`
		disown   = `[{"op":"remove","path":"/metadata/annotations/hostwarden.io~1source-secret"}]`
		always   = `, "hostwarden.io/choose-source-secret": "true"`
		removed  = `hostwarden removed the source secret "old" that it had chosen: `
	)
	build := func(url, secret, annotations string) string {
		if secret != "" {
			secret = fmt.Sprintf(`, "cloneSecret": %q`, secret)
		}
		return fmt.Sprintf(`{"metadata": {"annotations": {%s}}, "spec": {"source": {"git": {"url": %q%s}}}}`, annotations, url, secret)
	}
	gives := func(name, pattern string) string {
		return fmt.Sprintf(`[{"op":"add","path":"/spec/source/git/cloneSecret","value":%q},{"op":"add","path":"/metadata/annotations","value":{"hostwarden.io/source-secret":"%[1]s matches %s"}}]`, name, pattern)
	}
	stored := []*index.Secret{
		annotatedSecret(t, "old", "https://a.example/*"), annotatedSecret(t, "newer", "https://a.example/org/*"), annotatedSecret(t, "hidden", "https://b.example/*"),
	}
	for name, c := range map[string]struct{ object, failing, patch, warning string }{
		"the same match needs no patch":            {object: build("https://a.example/other", "old", record)},
		"a better Secret waits for a new URL":      {object: build("https://a.example/org/app", "old", record)},
		"a replace gets the same Secret back":      {object: build("https://a.example/org/app", "", ""), patch: gives("old", "https://a.example/*")},
		"a replace with a new URL gets the best":   {object: build("https://a.example/org/new", "", ""), patch: gives("newer", "https://a.example/org/*")},
		"a replace with no match is told":          {object: build("https://c.example/app", "", ""), warning: removed + "no Secret matches the repository now"},
		"a match that the user may not get":        {object: build("https://b.example/app", "old", record), patch: withdraw, warning: removed + `user "dev" may not get`},
		"an ambiguous URL":                         {object: build(`https://c.example\@a.example/`, "old", record), patch: withdraw, warning: removed + "the repository's URI cannot be matched safely"},
		"no URL":                                   {object: build("", "old", record), patch: withdraw, warning: removed + "the build has no git source"},
		"a URL that takes no credential":           {object: build("HTTPS://a.example/app", "old", record), patch: withdraw, warning: removed + `Secret "old" does not suit`},
		"in doubt the Secret goes":                 {object: build("https://a.example/other", "old", record), failing: "list", patch: withdraw, warning: removed + "no answer"},
		"a record of another Secret is not ours":   {object: build("https://c.example/app", "old", strings.Replace(record, "old", "older", 1))},
		"a manifest that names it makes it theirs": {object: build("https://c.example/app", "old", record+fmt.Sprintf(`, "kubectl.kubernetes.io/last-applied-configuration": %q`, build("", "old", ""))), patch: disown},
		"on request a better Secret comes at once": {
			object: build("https://a.example/org/app", "old", record+always),
			patch: `[{"op":"add","path":"/spec/source/git/cloneSecret","value":"newer"},` +
				`{"op":"add","path":"/metadata/annotations/hostwarden.io~1source-secret","value":"newer matches https://a.example/org/*"}]`,
		},
		"in doubt it stays on its own URL": {
			object: build("https://a.example/org/app", "old", record+always), failing: "list",
			warning: `hostwarden left the source secret "old" as it is: no answer`,
		},
		"a Secret that the user named is never chosen again": {object: build("https://a.example/org/app", "mine", record+always)},
		"an applied copy of the object does not": {
			object: build("https://c.example/app", "old", record+fmt.Sprintf(`, "kubectl.kubernetes.io/last-applied-configuration": %q`, build("", "old", record))),
			patch:  strings.Replace(withdraw, "annotations", "annotations/hostwarden.io~1source-secret", 1), warning: removed + "no Secret matches",
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := buildCreation(c.object)
			req.Operation, req.OldObject.Raw = admissionv1.Update, []byte(build("https://a.example/org/app", "old", record))
			v := buildChainOf("Build", &fakeSecrets{live: stored, failing: c.failing}).Review(t.Context(), req)
			if diff := cmp.Diff(c.patch, string(v.Patch)); diff != "" {
				t.Error(diff)
			}
			if got := strings.Join(v.Warnings, "\n"); v.Refusal != nil || !strings.HasPrefix(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("got refusal %v and warning %q, want only the warning %q", v.Refusal, got, c.warning)
			}
		})
	}
}

func TestOverloadLetsNoChosenSecretMove(t *testing.T) {
	const chosen = `{"metadata": {"annotations": {"hostwarden.io/source-secret": "s matches https://a.example/*"%s}},
		"spec": {"source": {"git": {"url": "https://%s/", "cloneSecret": "s"}}}}`
	stored, moved := fmt.Sprintf(chosen, "", "a.example"), fmt.Sprintf(chosen, "", "b.example")
	for _, c := range []struct {
		old, object string
		passes      bool
	}{
		{"", `{"spec": {"source": {"git": {"url": "https://a.example/"}}}}`, true},
		{stored, fmt.Sprintf(chosen, `, "hostwarden.io/choose-source-secret": "true"`, "a.example"), true},
		{stored, moved, false},
		{"", moved, false},
	} {
		req := buildCreation(c.object)
		if c.old != "" {
			req.Operation, req.OldObject.Raw = admissionv1.Update, []byte(c.old)
		}
		if got := mayPassUnjudged(buildChainOf("Build", nil), req); got != c.passes {
			t.Errorf("from %q to %s: got %v", c.old, c.object, got)
		}
	}
}
