package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// fakeSecrets lets the user read every Secret whose name does not hold "hidden".
type fakeSecrets struct {
	cached, live []*index.Secret
	// failing is the call that fails.
	failing string
	calls   []string
}

func (f *fakeSecrets) call(name string) error {
	if f.calls = append(f.calls, name); name == f.failing {
		return errors.New("no answer")
	}
	return nil
}

func buildChainOf(name string, secrets Secrets) Reviewer {
	kind, _ := sources.KindNamed(name)
	return BuildChain(kind, secrets)
}

func (*fakeSecrets) Covers(string) bool { return true }

func (f *fakeSecrets) Cached(string, index.Repository) []*index.Secret { return f.cached }

func (f *fakeSecrets) Unchanged(_ context.Context, s *index.Secret) (bool, error) {
	return slices.Contains(f.live, s), f.call("confirm " + s.Name)
}

func (f *fakeSecrets) Current(context.Context, string, index.Repository, bool) ([]*index.Secret, error) {
	return f.live, f.call("list")
}

func (f *fakeSecrets) MayGet(_ context.Context, _ authenticationv1.UserInfo, s *index.Secret) (bool, error) {
	return !strings.Contains(s.Name, "hidden"), f.call("ask " + s.Name)
}

func annotatedSecret(t *testing.T, name, pattern string) *index.Secret {
	t.Helper()
	s, err := index.Decode[index.Secret](fmt.Appendf(nil,
		`{"type": "kubernetes.io/basic-auth", "metadata": {"name": %q, "annotations": {"build.openshift.io/source-secret-match-uri-1": %q}}}`, name, pattern))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func buildCreation(object string) *admissionv1.AdmissionRequest {
	return &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: "team", UserInfo: authenticationv1.UserInfo{Username: "dev"},
		Object: runtime.RawExtension{Raw: []byte(object)},
	}
}

const plainBuildConfig = `{"metadata": {}, "spec": {"source": {"git": {"uri": "https://example.com/org/app"}}}}`

func TestSourceSecretChoice(t *testing.T) {
	const (
		prefix  = "hostwarden chose no source secret: "
		failure = prefix + "no answer; name a Secret in the build, or create it again"
	)
	broad, twin := annotatedSecret(t, "broad", "https://example.com/*"), annotatedSecret(t, "twin", "https://example.com/*")
	narrow := annotatedSecret(t, "narrow", "https://example.com/org/*")
	hidden, hiddenTwin := annotatedSecret(t, "hidden", "https://example.com/org/*"), annotatedSecret(t, "hidden-twin", "https://example.com/*")
	list := func(secrets ...*index.Secret) []*index.Secret { return secrets }
	for name, c := range map[string]struct {
		secrets              fakeSecrets
		want, warning, calls string
	}{
		"a cached winner is confirmed, with no list": {
			secrets: fakeSecrets{cached: list(broad, narrow), live: list(broad, narrow)}, want: "narrow", calls: "ask narrow, confirm narrow",
		},
		"nothing cached": {secrets: fakeSecrets{live: list(broad)}, want: "broad", calls: "list, ask broad"},
		"nothing at all": {calls: "list"},
		"the cached winner is gone": {
			secrets: fakeSecrets{cached: list(broad, narrow), live: list(broad)}, want: "broad", calls: "ask narrow, confirm narrow, list, ask broad",
		},
		"the best is hidden": {
			secrets: fakeSecrets{cached: list(broad, hidden), live: list(broad, hidden)}, want: "broad", calls: "ask hidden, ask broad, confirm broad",
		},
		"all that is cached is hidden": {
			secrets: fakeSecrets{cached: list(hidden), live: list(broad, hidden)}, want: "broad", calls: "ask hidden, list, ask broad",
		},
		"all is hidden": {
			secrets: fakeSecrets{cached: list(hidden), live: list(hidden)}, calls: "ask hidden, list",
			warning: prefix + `user "dev" may not get any Secret that matches the repository; ask for that permission, or name a Secret in the build`,
		},
		"a hidden one is gone": {secrets: fakeSecrets{cached: list(hidden)}, calls: "ask hidden, list"},
		"a tie": {
			secrets: fakeSecrets{live: list(twin, hiddenTwin, broad)}, want: "broad", calls: "list, ask broad, ask hidden-twin, ask twin",
			warning: `Secrets "broad" and "twin" match the repository with patterns of one length, and the first by name is used; make one pattern longer, or name a Secret in the build`,
		},
		"a tie with a hidden one": {secrets: fakeSecrets{live: list(hiddenTwin, broad)}, want: "broad", calls: "list, ask broad, ask hidden-twin"},
		"a failed review does not hand out the next best": {
			secrets: fakeSecrets{cached: list(broad, narrow), failing: "ask narrow"}, warning: failure, calls: "ask narrow",
		},
		"a failed confirmation": {
			secrets: fakeSecrets{cached: list(broad), live: list(broad), failing: "confirm broad"}, warning: failure, calls: "ask broad, confirm broad",
		},
		"a failed list": {secrets: fakeSecrets{live: list(broad), failing: "list"}, warning: failure, calls: "list"},
	} {
		t.Run(name, func(t *testing.T) {
			v := buildChainOf("BuildConfig", &c.secrets).Review(t.Context(), buildCreation(plainBuildConfig))
			_, chosen, _ := strings.Cut(string(v.Patch), `{"name":"`)
			chosen, _, _ = strings.Cut(chosen, `"`)
			got := []string{chosen, strings.Join(v.Warnings, "\n"), strings.Join(c.secrets.calls, ", ")}
			if diff := gocmp.Diff([]string{c.want, c.warning, c.calls}, got); diff != "" || v.Refusal != nil {
				t.Errorf("refusal %v; %s", v.Refusal, diff)
			}
		})
	}
}

func TestSourceSecretBoundsItsAccessReviews(t *testing.T) {
	var secrets fakeSecrets
	for i := range 1000 {
		secrets.cached = append(secrets.cached, annotatedSecret(t, fmt.Sprint("hidden-", i), "*://*/*"))
	}
	v := buildChainOf("BuildConfig", &secrets).Review(t.Context(), buildCreation(plainBuildConfig))
	if len(secrets.calls) != maxAccessReviews || v.Outcome() != "warned" || strings.Contains(v.Warnings[0], "hidden") {
		t.Errorf("got %+v after %d calls", v, len(secrets.calls))
	}
}

func TestSourceSecretPatch(t *testing.T) {
	const (
		openShift = `{"op":"add","path":"/spec/source/sourceSecret","value":{"name":"s"}}`
		record    = `"s matches https://*/*"`
	)
	annotated := func(value string) string {
		return strings.Replace(plainBuildConfig, "{}", `{"annotations": {"a": "`+value+`"}}`, 1)
	}
	for name, c := range map[string]struct {
		kind                   string
		object, patch, warning string
	}{
		"no annotations": {object: plainBuildConfig, patch: `[` + openShift + `,{"op":"add","path":"/metadata/annotations","value":{"hostwarden.io/source-secret":` + record + `}}]`},
		"annotations":    {object: annotated("b"), patch: `[` + openShift + `,{"op":"add","path":"/metadata/annotations/hostwarden.io~1source-secret","value":` + record + `}]`},
		"no room":        {object: annotated(strings.Repeat("b", 256<<10-10)), patch: `[` + openShift + `]`},
		"Shipwright": {
			kind: "Build", object: `{"metadata": {}, "spec": {"source": {"git": {"url": "https://example.com/a"}}}}`,
			patch: `[{"op":"add","path":"/spec/source/git/cloneSecret","value":"s"},{"op":"add","path":"/metadata/annotations","value":{"hostwarden.io/source-secret":` + record + `}}]`,
		},
		"an explicit choice":      {object: `{"spec": {"source": {"git": {"uri": "https://example.com/a"}, "sourceSecret": {"name": "mine"}}}}`},
		"an empty choice":         {kind: "Build", object: `{"spec": {"source": {"git": {"url": "https://example.com/a", "cloneSecret": ""}}}}`},
		"no git source":           {object: `{"spec": {"source": {"dockerfile": "FROM scratch"}}}`},
		"the other kind's fields": {kind: "Build", object: plainBuildConfig},
		"a wrong type":            {object: `{"spec": {"source": {"git": {"uri": 5}}}}`, warning: "spec.source.git.uri must not be a JSON number"},
		"no object":               {object: "null", warning: "request.object is missing"},
		"an ambiguous URI":        {object: `{"spec": {"source": {"git": {"uri": "https://a#@example.com/"}}}}`, warning: "cannot be matched safely: its user info"},
	} {
		t.Run(name, func(t *testing.T) {
			secrets := &fakeSecrets{live: []*index.Secret{annotatedSecret(t, "s", "https://*/*")}}
			v := buildChainOf(cmp.Or(c.kind, "BuildConfig"), secrets).Review(t.Context(), buildCreation(c.object))
			if diff := gocmp.Diff(c.patch, string(v.Patch)); diff != "" {
				t.Error(diff)
			}
			if got := strings.Join(v.Warnings, "\n"); v.Refusal != nil || !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("got refusal %v and warning %q, want only the warning %q", v.Refusal, got, c.warning)
			}
		})
	}
}

func TestSourceSecretLeavesAlone(t *testing.T) {
	secrets := &fakeSecrets{live: []*index.Secret{annotatedSecret(t, "s", "*://*/*")}}
	update, nowhere := buildCreation(plainBuildConfig), buildCreation(plainBuildConfig)
	update.Operation, update.OldObject, nowhere.Namespace = admissionv1.Update, update.Object, ""
	for name, c := range map[string]struct {
		secrets Secrets
		req     *admissionv1.AdmissionRequest
		want    string
	}{
		"an update with no Secret of ours":        {secrets, update, "admitted"},
		"no namespace, which would list them all": {secrets, nowhere, "warned"},
		"a panic": {nil, buildCreation(plainBuildConfig), "warned"},
	} {
		if v := buildChainOf("BuildConfig", c.secrets).Review(t.Context(), c.req); v.Outcome() != c.want {
			t.Errorf("%s: got %+v, want it %s", name, v, c.want)
		}
	}
}
