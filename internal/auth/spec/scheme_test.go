package spec

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
)

func schemeOf(text string) []byte {
	return parse[index.AuthPolicy]("spec: {%s}", text).Spec.AuthScheme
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
	} {
		got := Summarize(schemeOf("authScheme: " + scheme))
		if got.Credential != want || (got.Caveat != "") != (want == SomeRequests) {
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
