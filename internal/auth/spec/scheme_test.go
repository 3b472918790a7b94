package spec

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
)

func schemeOf(text string) []byte {
	return parse[index.AuthPolicy]("spec: {%s}", text).Spec.AuthScheme
}

func TestConfined(t *testing.T) {
	const everywhere = "authScheme: {authentication: {k: {apiKey: {allNamespaces: true}}}}"
	conditioned := func(when string) string {
		return "authScheme: {authentication: {a: {jwt: {}}}, metadata: {m: {when: [" + when + "]}}}"
	}
	for _, tc := range []struct{ namespace, stored, want string }{
		{"app", issuers(2, ""), issuers(2, "")},
		{"app", issuers(1, ", timeout: 0"), issuers(1, ", timeout: 5000")},
		{"app", issuers(10, ""), issuers(10, ", timeout: 3000")},
		{"platform", everywhere, everywhere},
		{"app", everywhere, strings.Replace(everywhere, "true", "false", 1)},
		{"app", conditioned("{patternRef: unknown}"), conditioned("{patternRef: unknown}")},
		{"app", conditioned("{all: [{value: true}]}"), "authScheme: " + DenyAll},
		{"app", "authScheme: {authentication: {a: {jwt: {}}}, when: [{any: []}]}", "authScheme: " + DenyAll},
	} {
		got := Options{PlatformNamespaces: []string{"platform"}}.Confined(schemeOf(tc.stored), tc.namespace)
		if string(got) != string(schemeOf(tc.want)) {
			t.Errorf("in %s, {%s} becomes %s, want {%s}", tc.namespace, tc.stored, got, tc.want)
		}
	}
}

func TestSummarize(t *testing.T) {
	for scheme, want := range map[string]Credential{
		"{authentication: {a: {jwt: {}}}}":                                             EveryRequest,
		"{authentication: {a: {jwt: {}}}, when: []}":                                   EveryRequest,
		"{authentication: {a: {jwt: {}}, b: {anonymous: {}}}}":                         NoRequest,
		"{authentication: {a: {anonymous: {}, when: []}}}":                             NoRequest,
		"{authentication: {a: {jwt: {}}, b: {anonymous: {}, when: [{predicate: a}]}}}": SomeRequests,
		"{authentication: {a: {jwt: {}}}, when: [{predicate: a}]}":                     SomeRequests,
		"{authentication: {a: {plain: {selector: request.headers.user}}}}":             SomeRequests,
		DenyAll: EveryRequest,
		strings.Replace(DenyAll, "false", "true", 1): NoRequest,
	} {
		got := Summarize(schemeOf("authScheme: " + scheme))
		if got.Credential != want || (got.Caveat != "") != (want == SomeRequests) || got.DeniesAll != (scheme == DenyAll) {
			t.Errorf("%s: got %+v, want the credential %d", scheme, got, want)
		}
	}
}

func TestSchemeWarnings(t *testing.T) {
	const label = "authorino.kuadrant.io/managed-by"
	when := func(pattern string) string { return "{authorization: {r: {when: [" + pattern + "]}}}" }
	for scheme, want := range map[string]string{
		"{authentication: {k: {apiKey: {selector: {matchLabels: {app: a}}}}}}":                   label,
		"{authentication: {k: {x509: {selector: {}}}}}":                                          label,
		"{authentication: {k: {apiKey: {selector: {matchLabels: {" + label + ": authorino}}}}}}": "",
		when(`{predicate: "request.headers['x-admin'] == 'yes'"}`):                               "skips the rule",
		when(`{any: [{predicate: "auth.identity.role != 'guest'"}]}`):                            "skips the rule",
		when(`{predicate: "has(auth.identity.role) && auth.identity.role != 'guest'"}`):          "",
		when(`{predicate: "request.method == 'a[0]'"}`):                                          "",
		when(`{selector: auth.identity.role, operator: neq, value: guest}`):                      "",
	} {
		got := strings.Join(SchemeWarnings(schemeOf("authScheme: "+scheme)), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", scheme, got, want)
		}
	}
}
