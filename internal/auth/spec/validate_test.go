package spec

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
)

const anonymous = "authScheme: {authentication: {all: {anonymous: {}}}}"

func parse[T any](format string, args ...any) *T {
	raw, err := yaml.ToJSON(fmt.Appendf(nil, "---\n"+format, args...))
	if err != nil {
		panic(err)
	}
	obj, err := index.Decode[T](raw)
	if err != nil {
		panic(err)
	}
	return obj
}

func issuers(count int, more string) string {
	var all []string
	for i := range count {
		all = append(all, fmt.Sprintf("i%d: {jwt: {issuerUrl: a%s}}", i, more))
	}
	return "authScheme: {authentication: {" + strings.Join(all, ", ") + "}}"
}

func TestValidate(t *testing.T) {
	rule := func(field, value string) string { return "rules: [{" + field + ": ['" + value + "']}], " + anonymous }
	scheme := func(fields string) string {
		return "authScheme: {authentication: {all: {anonymous: {}}}, " + fields + "}"
	}
	nested := func(item string) string {
		const part = "{selector: x, operator: eq, value: a}"
		return scheme("when: [{all: [" + item + "]}], patterns: {one: [" + part + "], two: [" + part + ", " + part + "]}")
	}
	for spec, want := range map[string]string{
		anonymous:                               "",
		"":                                      "spec.authScheme.authentication: is missing or empty",
		"authScheme: null":                      "spec.authScheme.authentication: is missing or empty",
		"authScheme: []":                        "spec.authScheme: must be an object",
		"authScheme: {hosts: null}":             "spec.authScheme.hosts: hosts are computed",
		"authScheme: {identity: []}":            "spec.authScheme.identity: AuthConfig v1beta3 has no such field",
		"authScheme: {authentication: [a]}":     "spec.authScheme.authentication: must be a map",
		"authScheme: {authentication: {a: {}}}": `spec.authScheme.authentication["a"]: holds no method`,
		"authScheme: {Authentication: {a: {anonymous: {}}}}": "spec.authScheme.authentication: is missing or empty",

		scheme("response: {success: {dynamicMetadata: {hostwarden: {}}}}"):                                 `spec.authScheme.response.success.dynamicMetadata["hostwarden"]: hostwarden adds`,
		scheme("response: {success: {dynamicMetadata: {a: {key: hostwarden}}}}"):                           `dynamicMetadata["a"]: hostwarden adds`,
		scheme("response: {success: {headers: {a: {priority: -1}}}}"):                                      `spec.authScheme.response.success.headers["a"].priority`,
		scheme("response: {success: {headers: {hostwarden: {priority: 0}}}}"):                              "",
		scheme("when: [{patternRef: a}]"):                                                                  "spec.authScheme.when[0].patternRef: names none",
		scheme("when: [{patternRef: a}], patterns: {a: []}"):                                               "spec.authScheme.when[0].patternRef: names none",
		scheme("when: [{patternRef: a}], patterns: {a: [{selector: x, operator: matches, value: '^a$'}]}"): "",
		scheme("patterns: {a: [{selector: x, operator: matches, value: '('}]}"):                            `spec.authScheme.patterns["a"][0].value: is not a regular expression`,
		scheme("when: [{any: [{all: [{selector: x, operator: matches, value: '(?<!a)'}]}]}]"):              "spec.authScheme.when[0].any[0].all[0].value",
		scheme("when: [{selector: x, operator: eq, value: '('}]"):                                          "",
		scheme("when: [{selector: x, value: a}]"):                                                          "spec.authScheme.when[0].operator: is missing",
		scheme("authorization: {r: {patternMatching: {patterns: [{patternRef: b}]}}}"):                     `spec.authScheme.authorization["r"].patternMatching.patterns[0].patternRef`,
		scheme("authorization: {r: {when: [{patternRef: b}]}}"):                                            `spec.authScheme.authorization["r"].when[0].patternRef`,
		scheme("metadata: {r: {when: [{patternRef: b}]}}"):                                                 `spec.authScheme.metadata["r"].when[0].patternRef`,
		scheme("callbacks: {r: {when: [{patternRef: b}]}}"):                                                `spec.authScheme.callbacks["r"].when[0].patternRef`,
		scheme("response: {success: {headers: {r: {when: [{patternRef: b}]}}}}"):                           `spec.authScheme.response.success.headers["r"].when[0].patternRef`,
		scheme("response: {success: {headers: {r: {plain: {value: {patternRef: b}}}}}}"):                   "",
		"authScheme: {authentication: {a: {anonymous: {}, when: [{patternRef: b}]}}}":                      `spec.authScheme.authentication["a"].when[0].patternRef`,
		scheme("response: {success: {filters: {}}}"):                                                       "write spec.authScheme.response.success.dynamicMetadata",
		scheme("patterns: {a: {allOf: []}}"):                                                               "make the named pattern the list itself",
		scheme("authorization: {hostwarden-guard: {}}"):                                                    "choose another",
		scheme("when: " + strings.Repeat("[{all: ", 24) + "[]" + strings.Repeat("}]", 24)):                 "nested more than 48 deep",
		scheme("when: " + strings.Repeat("[{all: ", 22) + "[{predicate: a}]" + strings.Repeat("}]", 22)):   "",
		scheme("a: " + strings.Repeat("a", 256<<10)):                                                       "larger than 256 KiB",

		nested("{selector: x, operator: eq, value: true}"):               "all[0].value: is no string",
		nested("{selector: x, operator: eq, value: null}"):               "all[0].value: is no string",
		nested("{selector: x, operator: eq}"):                            "",
		nested("{selector: x, operator: is, value: a}"):                  "all[0].operator: is none of",
		nested("{operator: eq, value: a}"):                               "all[0].selector: is missing or empty",
		nested("{predicates: a}"):                                        `has the key "predicates"`,
		nested("{predicate: ' '}"):                                       "all[0].predicate: is missing or empty",
		nested("{any: []}"):                                              "all[0].any: is no list, or an empty one",
		nested("{any: {predicate: a}}"):                                  "all[0].any: is no list",
		nested("{}"):                                                     "must have exactly one of",
		nested("a"):                                                      "must have exactly one of",
		nested("{predicate: a, selector: x, operator: eq}"):              "must have exactly one of",
		nested("{any: [{patternRef: two}]}"):                             "any[0].patternRef: names a pattern of several items",
		nested("{any: [{patternRef: one}, {all: [{patternRef: two}]}]}"): "",
		scheme("patterns: {'': []}"):                                     `patterns[""]`,
		scheme("patterns: {a: [{predicate: a}]}"):                        "reads only selector, operator and value",

		issuers(1, ", timeout: 0"):     `authentication["i0"].jwt.timeout: lets Authorino wait for ever`,
		issuers(6, ""):                 "",
		issuers(7, ""):                 "may wait 35000 ms",
		issuers(30, ", timeout: 1000"): "",
		scheme("authorization: {r: {opa: {externalPolicy: {url: a, timeout: 30001}}}}"): "may wait 30001 ms",
		scheme("callbacks: {r: {http: {url: a, oauth2: {timeout: 0}}}}"):                `callbacks["r"].http.oauth2.timeout`,
		scheme("callbacks: {r: {http: {url: a, timeout: 60000}}}"):                      "",
		"authScheme: {authentication: {k: {x509: {allNamespaces: true}}}}":              "--platform-namespaces",
		"authScheme: {authentication: {k: {apiKey: {allNamespaces: false}}}}":           "",

		rule("notMethods", "OPTIONS"):                   "",
		rule("notMethods", "*"):                         "is every method",
		rule("notMethods", "options"):                   `spec.rules[0].notMethods[0]`,
		"overrides: {from: None}, " + anonymous:         "only a Gateway's policy",
		rule("notPaths", "health"):                      "spec.rules[0].notPaths[0]",
		rule("paths", "/a//{*}"):                        "an empty segment",
		rule("paths", "/{*}/"+strings.Repeat("a", 252)): "more than 256 characters",
		rule("paths", "/{*}/"+strings.Repeat("a", 251)): "",

		rule("hosts", "*.a.com"):   "",
		rule("hosts", ""):          `spec.rules[0].hosts[0]: "" is not a host name`,
		rule("hosts", "a.*.com"):   "is not a host name",
		rule("hosts", "*a.com"):    "is not a host name",
		rule("hosts", "a.com."):    "is not a host name",
		rule("hosts", "A.com"):     `write "a.com"`,
		rule("hosts", "a.com:443"): "leave out the scheme, the port and the path",

		rule("methods", "*"):        "",
		rule("methods", "PROPFIND"): "",
		rule("methods", "Get"):      `write "GET"`,
		rule("methods", "DELTE"):    "is not a known HTTP method",
		rule("methods", "GET PUT"):  "is not a known HTTP method",
		rule("methods", ""):         "is not a known HTTP method",

		rule("paths", "*"):             "",
		rule("paths", "*.png"):         "",
		rule("paths", "/a%2Fb%C3%A9*"): "",
		rule("paths", "/a/{*}/{**}/b"): "",
		rule("paths", ""):              "does not start with /",
		rule("paths", "toys"):          "does not start with /",
		rule("paths", "{*}/a"):         "does not start with /",
		rule("paths", "*/a*"):          "has a * that Istio would take literally",
		rule("paths", "/a/**"):         "has a * that Istio would take literally",
		rule("paths", "/a/.*"):         "looks like a regular expression",
		rule("paths", "/v[0-9]"):       "use no regular expression",
		rule("paths", "/a b"):          "percent-encode it",
		rule("paths", "/é"):            "percent-encode it",
		rule("paths", "/a?b=c"):        "Istio matches the path alone",
		rule("paths", "/a/{id}"):       "write {*} for one segment",
		rule("paths", "/{**}/{*}"):     "has an operator after {**}",
		rule("paths", "/{*}/a*"):       "mixes * with a template",
		rule("paths", "/a{*}"):         "mixes * with a template",
		rule("paths", "/a/../b"):       "has a . or .. segment",
		rule("paths", "/%61"):          "write a",
		rule("paths", "/100%"):         "write %25",
		rule("paths", "/%6"):           "write %25",
	} {
		got := Validate(parse[index.AuthPolicy]("{metadata: {namespace: app}, spec: {targetRef: {kind: HTTPRoute, name: r}, %s}}", spec), Options{})
		if (got == nil) != (want == "") || got != nil && !strings.Contains(got.Message, want) {
			t.Errorf("{%.200s}: got %v, want %q", spec, got, want)
		}
	}
}

func TestValidateTargetRef(t *testing.T) {
	for ref, want := range map[string]string{
		"{group: apps, kind: Gateway, name: a}":                 "spec.targetRef.group",
		"{kind: Service, name: a}":                              "spec.targetRef.kind",
		"{kind: Gateway, name: edge/public}":                    "spec.targetRef.name",
		"{kind: Gateway, name: a}, overrides: {from: Selector}": "spec.overrides.selector",
		"{kind: Gateway, name: a}, overrides: {from: Some}":     "spec.overrides.from",
		"{kind: Gateway}":                                       "spec.targetRef.name",
	} {
		got := Validate(parse[index.AuthPolicy]("spec: {targetRef: %s, %s}", ref, anonymous), Options{})
		if got == nil || !strings.HasPrefix(got.Message, want) {
			t.Errorf("%s: got %v, want a problem with %s", ref, got, want)
		}
	}
}

// FuzzPath checks that a pattern which passes matches the request that it spells, and is a URL's path.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"/", "*", "/a*", "*.png", "/a/{*}/b", "/{**}/b", "/{**}", "/%2f", "/%", "/a/../b", "/{*}{*}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		matchPath(pattern, "/a/b") // must not panic, whatever a status holds
		if checkPath(pattern) != nil {
			return
		}
		path := strings.NewReplacer(manySegments, "x/y", oneSegment, "x", "*", "/x").Replace(pattern)
		if !matchPath(pattern, path) {
			t.Errorf("%q passes, and does not match %q", pattern, path)
		}
		if u, err := url.Parse("http://a" + path); err != nil || u.EscapedPath() != path {
			t.Errorf("%q passes, and no URL has the path %q", pattern, path)
		}
	})
}
