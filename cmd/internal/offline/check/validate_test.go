package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
)

func TestWhatKubectlWouldRefuse(t *testing.T) {
	withSpec := func(fields string) string {
		return strings.Replace(offlinetest.Policy("p", "r"), "spec: {", "spec: {"+fields+", ", 1)
	}
	for document, want := range map[string]string{
		offlinetest.Proxy("a", "Shop.example"):                                                                   `error: spec.virtualhost.fqdn: "Shop.example" is not a host name, so the API server refuses it; write it in lower case`,
		offlinetest.Route("r", "ok, 'api.${DOMAIN}'"):                                                            `error: spec.hostnames[1]: "api.${DOMAIN}" is not a host name, so the API server refuses it; fill in the placeholder`,
		strings.Replace(offlinetest.Gateway, "port", "hostname: '*', port", 1):                                   `error: spec.listeners[0].hostname: "*" is not a host name`,
		strings.Replace(offlinetest.Gateway, "80", "'80'", 1):                                                    "error: spec.listeners.port must be a whole number, with no quotes round it",
		offlinetest.Route("r", "5"):                                                                              "error: spec.hostnames must be a string; put it in quotes",
		withSpec("rules: [{path: /admin}]"):                                                                      `error: unknown field "spec.rules[0].path"`,
		offlinetest.Policy("p, lables: {}", "r"):                                                                 `error: unknown field "metadata.lables"`,
		withSpec("rules: {paths: [/admin]}"):                                                                     "error: spec.rules must be a list, and is a map",
		withSpec("rules: {authentication: {}}"):                                                                  "error: it has Kuadrant's layout; here the scheme belongs in spec.authScheme",
		withSpec("defaults: {rules: {authentication: {}}}"):                                                      "error: it has Kuadrant's layout",
		withSpec("rules: [" + strings.Repeat("{}, ", 129) + "]"):                                                 "error: spec.rules",
		withSpec("x: " + strings.Repeat("[", 99) + strings.Repeat("]", 99)):                                      "error: it is nested more than 100 levels deep",
		offlinetest.Proxy("'${APP}', namespace: CHANGE_ME", "x"):                                                 "warning: its name or namespace is a placeholder",
		"{apiVersion: v1, kind: Namespace, metadata: {name: _}}":                                                 "warning: its name or namespace is a placeholder",
		offlinetest.Proxy("Shop", "x"):                                                                           "error: metadata.name is not a valid name",
		"{apiVersion: template.openshift.io/v1, kind: Template, objects: [" + offlinetest.Proxy("a", "x") + "]}": "warning: the objects in an OpenShift Template are not checked; render it first, as in oc process",
		"{apiVersion: template.openshift.io/v1, kind: Template, objects: [{apiVersion: v1, kind: Service}]}":     "",
	} {
		var got []string
		for _, f := range Run(t.Context(), offlinetest.Files(t, document).Load(t.Context()), false).Findings {
			if f.Rule != "admission" {
				got = append(got, fmt.Sprint(f.Severity, ": ", f.Message))
			}
		}
		if len(got) != min(len(want), 1) || !strings.HasPrefix(strings.Join(got, ""), want) {
			t.Errorf("%s:\ngot  %q\nwant %q", document, got, want)
		}
	}
}

func TestRetriesAreBounded(t *testing.T) {
	// Each object takes the host of the next, so every pass admits only the last.
	errorsInChain := func(length int) (n int) {
		var first, moves []string
		for i := range length {
			first, moves = append(first, offlinetest.Proxy(fmt.Sprint("p", i), fmt.Sprint("h", i))), append(moves, offlinetest.Proxy(fmt.Sprint("p", i), fmt.Sprint("h", i+1)))
		}
		for _, f := range Run(t.Context(), offlinetest.Files(t, append(first, moves...)...).Load(t.Context()), false).Findings {
			if f.Severity == "error" {
				n++
			}
		}
		return n
	}
	if short, long := errorsInChain(maxPasses), errorsInChain(maxPasses+3); short != 0 || long != 3 {
		t.Errorf("got %d and %d errors, want 0 and 3", short, long)
	}
}
