package explain

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestParseRequest(t *testing.T) {
	for address, want := range map[string]string{
		"example.com":                         "example.com /",
		"https://me:pw@example.com:443/a?b#c": "example.com /a",
		"http://example.com:443/a":            "example.com:443 /a",
		"https://Example.com:8443/a":          "Example.com:8443 /a",
		"https://example.com/a/%2e%2E/%62":    "example.com /b",
		"https://example.com/a%2Fb%20c":       "example.com /a%2Fb%20c",
		`https://example.com/a\b//c/.`:        "example.com /a/b//c/",
		"https://example.com//a":              "example.com //a",
		"ssh://example.com/a":                 "",
		"https:///a":                          "",
		"https://example.com/%zz":             "",
	} {
		req, err := parseRequest("get", address)
		if got := strings.TrimSpace(req.Host + " " + req.Path); got != want || (err == nil) != (req.Method == http.MethodGet) {
			t.Errorf("%q: got %+v and error %v, want %q", address, req, err, want)
		}
	}
	if _, err := parseRequest("https://example.com/", "GET"); err == nil {
		t.Error("took a URL for a method")
	}
}

func FuzzParseArguments(f *testing.F) {
	f.Add("https://me:pw@Example.com.:443/a/%2e%2e/b?c")
	f.Add("*.example.com")
	f.Fuzz(func(t *testing.T, text string) {
		if req, err := parseRequest("GET", text); err == nil && (!strings.HasPrefix(req.Path, "/") || strings.Contains(req.Path+"/", "/../") || strings.Contains(req.Host, "@")) {
			t.Fatalf("got %+v", req)
		}
		if host, err := parseHost(text); err == nil {
			if again, err := parseHost(host); again != host {
				t.Fatalf("%q became %q, with error %v", host, again, err)
			}
		}
	})
}

func TestWhichPolicyGuardsAHost(t *testing.T) {
	src := offlinetest.Files(t, offlinetest.Gateway, offlinetest.Route("wide", "'*.example.com'"), offlinetest.Route("api", "api.example.com"), offlinetest.Policy("wide", "wide"), offlinetest.Policy("api", "api"), offlinetest.Policy("late", "api"))
	for host, want := range map[string]string{
		"api.example.com":   "api, and 1 unaccepted",
		"a.b.example.com":   "wide, and 0 unaccepted",
		"example.com":       "none, and 0 unaccepted",
		"other.example.org": "none, and 0 unaccepted",
	} {
		out, err := Host(src.Load(t.Context()), host)
		if err != nil {
			t.Fatal(err)
		}
		if out.Guard == nil {
			out.Guard = &report.Policy{Object: report.Object{Name: "none"}}
		}
		if got := fmt.Sprintf("%s, and %d unaccepted", out.Guard.Object.Name, len(out.Unaccepted)); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}

func TestAHeaderBringsInAnotherRoute(t *testing.T) {
	canary := strings.Replace(offlinetest.Route("canary", "x"), "spec: {", "spec: {rules: [{matches: [{headers: [{name: x-canary, value: '1'}]}]}], ", 1)
	src := offlinetest.Files(t, offlinetest.Gateway, offlinetest.Route("api", "x"), canary)
	for header, want := range map[string]string{"accept: */*": "[api] [canary]", "X-Canary: 1": "[canary] []", "x-canary:2": "[api] []", "Host: w": "[] []"} {
		out, err := Request(src.Load(t.Context()), "GET", "http://x/", header)
		if err != nil {
			t.Fatal(err)
		}
		name := func(s report.Served) string { return s.Route.Name }
		if got := fmt.Sprint(lists.Map(out.Routes, name), lists.Map(out.Others, name)); got != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
	if _, err := Request(src.Load(t.Context()), "GET", "http://x/", "Bearer hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v", err)
	}
}

// The files have no Namespace, whose labels could not make a listener take another host.
func TestAGatewayWithNoListenerForTheHostDoesNotServeIt(t *testing.T) {
	office := strings.NewReplacer("name: edge", "name: office", "port: 80", "port: 80, hostname: office.test").Replace(offlinetest.Gateway)
	route := strings.Replace(offlinetest.Route("api", "x"), "{name: edge}", "{name: edge}, {name: office}", 1)
	out, err := Request(offlinetest.Files(t, offlinetest.Gateway, office, route).Load(t.Context()), "GET", "http://x/")
	if err != nil || out.Verdict != report.Open || len(out.Routes) != 1 {
		t.Errorf("got %+v and error %v, want it open on one Gateway", out, err)
	}
}
