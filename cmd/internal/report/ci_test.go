package report

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func written(t *testing.T, r Report, output Output) string {
	t.Helper()
	var out strings.Builder
	if err := Write(r, Format{Output: output}, &out, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func awkwardFindings(t *testing.T) *Findings {
	absolute, err := filepath.Abs("a b,c:d.yaml")
	if err != nil {
		t.Fatal(err)
	}
	f := NewFindings("check")
	f.Checked["Secret"], f.Errors = 2, List[Error]{{File: "./gone.yaml", Message: "no such file"}}
	f.Add(Failure, "fqdn", Object{Kind: "Secret", Name: "a", File: absolute, Line: 3}, "100%0A\n::warning::[x](y)", Object{Kind: "Secret", Name: "live"})
	f.Add(Warning, "kind", Object{Kind: "Secret", Name: "b", File: "<stdin>", Line: 7, Template: "shop/templates/b.yaml"}, "odd")
	return f
}

func TestGitHub(t *testing.T) {
	want := `::error file=gone.yaml,line=1,title=hostwarden::no such file
::error file=a b%2Cc%3Ad.yaml,line=3,title=hostwarden fqdn::Secret a: 100%250A\u000a::warning::[x](y); see Secret live
::warning title=hostwarden kind::Secret b (from shop/templates/b.yaml): odd
Incomplete: not everything could be read. Checked 2 objects (2 Secret): 1 error, 1 warning.
`
	if diff := cmp.Diff(want, written(t, awkwardFindings(t), GitHub)); diff != "" {
		t.Error(diff)
	}
}

func TestSARIF(t *testing.T) {
	const want = `{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{
	"tool": {"driver": {"name": "hostwarden", "version": "devel", "rules": [{"id": "fqdn"}, {"id": "kind"}]}},
	"invocations": [{"executionSuccessful": false, "toolExecutionNotifications": [{"level": "error", "message": {"text": "no such file"},
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": "gone.yaml"}, "region": {"startLine": 1}}}]}]}],
	"results": [
		{"ruleId": "fqdn", "level": "error", "message": {"text": "Secret a: 100%0A\n::warning::[x] (y); see Secret live"},
		 "locations": [{"physicalLocation": {"artifactLocation": {"uri": "./a%20b,c:d.yaml"}, "region": {"startLine": 3}},
			"logicalLocations": [{"fullyQualifiedName": "Secret a", "kind": "resource"}]}],
		 "relatedLocations": [{"id": 1, "physicalLocation": {"artifactLocation": {"uri": "cluster/Secret/live"}, "region": {"startLine": 1}},
			"logicalLocations": [{"fullyQualifiedName": "Secret live", "kind": "resource"}]}]},
		{"ruleId": "kind", "level": "warning", "message": {"text": "Secret b (from shop/templates/b.yaml): odd"},
		 "locations": [{"physicalLocation": {"artifactLocation": {"uri": "shop/templates/b.yaml"}, "region": {"startLine": 1}},
			"logicalLocations": [{"fullyQualifiedName": "Secret b", "kind": "resource"}]}]}]}]}`
	var documents [2]any
	for i, text := range []string{want, written(t, awkwardFindings(t), SARIF)} {
		if err := json.Unmarshal([]byte(text), &documents[i]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(documents[0], documents[1]); diff != "" {
		t.Error(diff)
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	d := &Diff{Changes: List[Change]{{Kind: Opens, Host: "x.test", Request: "/a|b`[c](d)\n@team", Before: "jwt", After: "open"}}}
	want := "| OPENS | `x.test /a\\u007cb\\u0060[c](d)\\u000a@team` |  | `jwt -> open` |\n"
	if got := written(t, d, Markdown); !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestANameIsNoWorkflowCommand(t *testing.T) {
	findings := NewFindings("check")
	findings.Add(Failure, "decode", Object{Kind: "Ingress", Name: "##[error]a", File: "##[b].yaml"}, "##[group]c")
	findings.Omit("##[stop-commands]d")
	findings.Skipped["##[e]"] = 1
	var out strings.Builder
	if err := Write(findings, Format{Output: GitHub}, &out, &out); err != nil || strings.Count(out.String(), `##\u005b`) != 5 {
		t.Errorf("got %s and error %v", &out, err)
	}
}
