package index

import (
	"strings"
	"testing"
)

func routeWith(t *testing.T, match string) *Route {
	t.Helper()
	route, err := Decode[Route]([]byte(`{"spec": {"rules": [{}, {"matches": [` + match + `]}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	return route
}

func TestBadExpression(t *testing.T) {
	value := func(text string) string { return `{"type": "RegularExpression", "name": "n", "value": "` + text + `"}` }
	for match, want := range map[string]string{
		`{"path": ` + value(`/v[0-9]+/(?i)[^/]{1,255}`) + `}`:              "",
		`{"path": {"type": "Exact", "value": "/(?!"}}`:                     "",
		`{"headers": [` + value("*") + `]}`:                                "",
		`{"path": ` + value("*") + `}`:                                     "path: is no regular expression",
		`{"path": ` + value("/(?!secret)") + `}`:                           "path: is no regular expression",
		`{"path": ` + value("") + `}`:                                      "path: is an empty",
		`{"path": ` + value(`/\\pL{100}`) + `}`:                            "path: is a regular expression that repeats too much",
		`{"headers": [` + value("a") + `, ` + value(`(secret)\\1`) + `]}`:  "headers[1]: is no regular expression",
		`{"queryParams": [` + value(strings.Repeat(".{1000}", 500)) + `]}`: "queryParams[0]: is a regular expression that repeats",
		`{"method": {"type": "RegularExpression", "service": "secret("}}`:  "method: is no regular expression",
		`{"method": {"method": "Get"}}`:                                    "",
	} {
		got := routeWith(t, match).BadExpression
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%.80s: got %q, want %q", match, got, want)
		}
	}
}

func TestTheServerKeepsNoHeadersValue(t *testing.T) {
	const match = `{"headers": [{"name": "X-Role", "value": "beta"}]}`
	if got := routeWith(t, match).Matches[1].Conditions; got == nil || len(got.Headers) > 0 {
		t.Errorf("a Route has the conditions %+v", got)
	}
	full, err := Decode[FullRoute]([]byte(`{"spec": {"rules": [{"matches": [` + match + `]}]}}`))
	if err != nil || full.Matches[0].Conditions.Headers["x-role"] != "beta" {
		t.Errorf("a FullRoute is %+v, with error %v", full, err)
	}
}
