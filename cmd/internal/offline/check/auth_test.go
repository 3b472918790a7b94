package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
)

func TestWhatLivesElsewhereIsNoWarning(t *testing.T) {
	route, policy := offlinetest.Route("r", "x"), offlinetest.Policy("p", "r")
	onGateway := func(name string) string {
		return strings.Replace(offlinetest.Policy("p", name), "HTTPRoute", "Gateway", 1)
	}
	onSet := strings.Replace(route, "{name: edge}", "{kind: ListenerSet, name: set}", 1)
	moved := strings.Replace(offlinetest.Gateway, "{name: edge}", "{name: edge, namespace: infra}", 1)
	for name, c := range map[string]struct {
		documents           []string
		warning, notChecked string
	}{
		"a route's Gateway":              {documents: []string{route, policy}, notChecked: "Gateway team/edge is not in the files"},
		"a route's ListenerSet":          {documents: []string{onSet, policy}, notChecked: "ListenerSet team/set is not in the files"},
		"a policy's Gateway":             {documents: []string{onGateway("edge")}, notChecked: "Gateway team/edge is not in the files"},
		"a misspelt route":               {documents: []string{route, offlinetest.Policy("p", "s")}, warning: "HTTPRoute team/s does not exist"},
		"a misspelt Gateway":             {documents: []string{offlinetest.Gateway, onGateway("egde")}, warning: "team/egde does not exist"},
		"a Gateway in another namespace": {documents: []string{moved, onGateway("edge")}, warning: "Gateway team/edge does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			out := Run(t.Context(), offlinetest.Files(t, c.documents...).Load(t.Context()), false)
			if got := fmt.Sprint(out.Findings); (len(out.Findings) == 0) != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("the findings are %s, want %q", got, c.warning)
			}
			if got := fmt.Sprint(out.NotChecked); !strings.Contains(got, c.notChecked) {
				t.Errorf("not checked are %s, want %q", got, c.notChecked)
			}
		})
	}
}

func TestANamespaceThatIsTooHeavyFails(t *testing.T) {
	var listeners []string
	for i := range 64 {
		listeners = append(listeners, fmt.Sprintf("{name: l%d, port: 80, protocol: HTTP, hostname: h%[1]d.example.com}", i))
	}
	const api = "apiVersion: gateway.networking.k8s.io/v1"
	documents := []string{fmt.Sprintf("{%s, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: istio, listeners: [%s]}}",
		api, strings.Join(listeners, ", "))}
	// The Gateway weighs 64*4-16, and each route 64*(4+64)-16.
	for i := range 24 {
		documents = append(documents, fmt.Sprintf("{%s, kind: HTTPRoute, metadata: {name: r%d}, "+
			"spec: {parentRefs: [{name: edge}], rules: [{matches: [%s]}]}}", api, i, strings.Repeat("{method: GET}, ", 64)))
	}
	for routes, want := range map[int]bool{23: false, 24: true} {
		found := fmt.Sprint(Run(t.Context(), offlinetest.Files(t, documents[:1+routes]...).Load(t.Context()), false).Findings)
		if got := strings.Contains(found, "HTTPRoute r0 alone to 4336"); got != want {
			t.Errorf("with %d routes, the findings are %s", routes, found)
		}
	}
}
