package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/lists"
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

func TestWhatBreaksAPolicyFails(t *testing.T) {
	route, policy := offlinetest.Route("r", "x"), strings.Replace(offlinetest.Policy("p", "r"), "spec: {", "spec: {rules: [{hosts: [x]}], ", 1)
	pattern := "spec: {rules: [{matches: [{path: {type: RegularExpression, value: '('}}]}], "
	for name, c := range map[string]struct{ document, want string }{
		"nothing new":          {policy, ""},
		"a floor":              {strings.NewReplacer("HTTPRoute", "Gateway", "spec: {", "spec: {rules: [{hosts: [x]}], overrides: {from: None}, ").Replace(offlinetest.Policy("f", "edge")), "auth-accepted p, admission f"},
		"a second policy":      {offlinetest.Policy("q", "r"), "auth-hosts q"},
		"a host is taken away": {offlinetest.Route("r", "w"), "auth-enforced p"},
		"a broken expression":  {strings.Replace(offlinetest.Route("s", "w"), "spec: {", pattern, 1), "auth-enforced p, auth-routing s"},
	} {
		src := offlinetest.Over(t, offlinetest.Files(t, c.document), offlinetest.Gateway, route, policy)
		got := lists.Map(Run(t.Context(), src.Load(t.Context()), false).Findings, func(f report.Finding) string { return f.Rule + " " + f.Object.Name })
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestManyPoliciesAreJudgedTogether(t *testing.T) {
	documents := []string{offlinetest.Gateway}
	for i := range 150 { // past maxOneByOne
		name := fmt.Sprint("r", i)
		documents = append(documents, offlinetest.Route(name, name), offlinetest.Policy(name, name))
	}
	got := Run(t.Context(), offlinetest.Files(t, append(documents, offlinetest.Policy("late", "r7"))...).Load(t.Context()), false).Findings
	if len(got) != 1 || got[0].Object.Name != "late" || got[0].Rule != "auth-hosts" {
		t.Errorf("got %+v", got)
	}
}

func TestAnOlderPolicyCannotTakeAnothersTarget(t *testing.T) {
	src := offlinetest.Over(t, offlinetest.Files(t, offlinetest.Policy("old", "s")), offlinetest.Gateway,
		offlinetest.Route("r", "x"), offlinetest.Route("s", "w"), offlinetest.Policy("old", "r"), offlinetest.Policy("young", "s"))
	got := Run(t.Context(), src.Load(t.Context()), false).Findings
	if len(got) != 1 || got[0].Object.Name != "old" || got[0].Rule != "auth-hosts" {
		t.Errorf("got %+v", got)
	}
}
