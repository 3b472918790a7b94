package index

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func patternCases() []struct{ pattern, uri, mismatch string } {
	return []struct{ pattern, uri, mismatch string }{
		{"*://*/*", "git://example.com:1234/a", ""},
		{"*://*/*", "git@example.com:a", ""},
		{" https://example.com/*\r\n", "https://example.com", ""},
		{"HTTPS://Example.COM/*", "https://EXAMPLE.com/a", ""},
		{"https://example.com/*", "http://example.com/a", "scheme"},
		{"oci://example.com/org/*", "oci://example.com:443/org/app", ""},
		{"*://*/*", "oci://example.com/org/app", "scheme"},
		{"oci://example.com/*", "https://example.com/a", "scheme"},
		{"https://example.com/*", "git@example.com:a", "scheme"},

		{"https://*.example.com/*", "https://example.com/a", ""},
		{"https://*.example.com/*", "https://a.b.example.com/a", ""},
		{"https://example.com/*", "https://a.example.com/a", "host"},
		{"https://*.example.com/*", "https://myexample.com/a", "host"},
		{"https://*.example.com/*", "https://example.com.other.example/a", "host"},
		{"https://*.example.com/*", "https://example.com@other.example/a", "host"},
		{"https://*.example.com/*", "https://other.example/.example.com/a", "host"},
		{"ssh://*.example.com/*", "git@other.example:x@example.com:a", "host"},
		{"https://git.tools/*", "https://git.tools./a", "host"},
		{"https://*.example.com./*", "https://git.example.com./a", ""},
		{"https://[2001:db8:0:0::1]/*", "https://[2001:DB8::1]:443/a", ""},
		{"https://a+b/*", "https://aab/a", "host"},

		{"https://example.com:443/*", "https://example.com/a", ""},
		{"https://example.com/*", "https://example.com:443/a", ""},
		{"ssh://example.com:22/*", "git@example.com:a", ""},
		{"https://*:8443/*", "https://example.com:8443/a", ""},
		{"https://*:8443/*", "https://example.com/a", "port"},
		{"https://example.com/*", "https://example.com:8443/a", "port"},
		{"https://*.example.com/*", "https://example.com:80/a", "port"},
		{"*://example.com:443/*", "http://example.com/a", "port"},

		{"https://example.com/org/app", "https://example.com/org/app", ""},
		{"https://example.com/org/app", "https://example.com/org/app.git", "path"},
		{"https://example.com/org/*", "https://example.com/Org/app", "path"},
		{"https://example.com/org/*", "https://example.com/org/../other/app", "path"},
		{"https://example.com/org/*", "https://example.com/other/../org/app", ""},
		{"https://example.com/*/app.git", "https://example.com/a/b/app.git", ""},
		{"https://example.com/*/app.git", "https://example.com/app.git", "path"},
		{"https://example.com/*/app.git", "https://example.com/other?/app.git", "path"},
		{"https://example.com/a*a*a", "https://example.com/aa", "path"},
		{"https://example.com/a**a*a", "https://example.com/aaa", ""},
		{"https://example.com/My%20Project/*", "https://example.com/My%20Project/app", ""},
		{"https://example.com/%2A", "https://example.com/app", "path"},
		{"https://example.com/a.c", "https://example.com/abc", "path"},
		// A matcher that backtracks would never finish this one.
		{"https://example.com/" + strings.Repeat("*a", 500) + "*b", "https://example.com/" + strings.Repeat("a", 2000), "path"},
		{"https://example.com/" + strings.Repeat("a", 200) + "*", "https://example.com/" + strings.Repeat("a", 300), ""},
	}
}

func TestPatternMismatch(t *testing.T) {
	for _, c := range patternCases() {
		p, err := parsePattern(c.pattern)
		if err != nil {
			t.Errorf("%q: %v", c.pattern, err)
			continue
		}
		r, err := ParseRepository(c.uri)
		if got := p.Mismatch(r); err != nil || got != c.mismatch {
			t.Errorf("%q on %q: got %q and error %v, want %q", c.pattern, c.uri, got, err, c.mismatch)
		}
	}
}

func TestInvalidPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		" \n":                                   "empty",
		"<all_urls>":                            "write *://*/*",
		"example.com/*":                         "no scheme",
		"git@example.com:org/*":                 "ssh://example.com/org/*",
		"ftp://example.com/*":                   "scheme is not",
		"http*://example.com/*":                 "scheme is not",
		"https://example.com":                   "no path",
		"https:///*":                            "no host",
		"https://*./*":                          "no host",
		"https://*example.com/*":                "a * in its host",
		"https://example.*/*":                   "a * in its host",
		"https://.example.com/*":                "empty label",
		"https://example.com:*/*":               "port",
		"https://example.com:0/*":               "port",
		"ssh://example.com:org/*":               "put a slash there",
		"https://::1:80/*":                      "brackets",
		"https://\u212Aube.example/*":           "xn--",
		"https://example.com/a/../*":            "segment",
		"https://example.com/50%/*":             "hex",
		"https://example.com/a b":               "%20",
		"https://example.com/\x1b[2J":           "control",
		"https://a.example/*,ssh://b.example/*": "more than one",
		"https://me:hunter2@example.com/*":      "user info",
		"https://me:hunter2/x@example.com/*":    "port",
		"hunter2://example.com/*":               "scheme is not",
		"*://*/" + strings.Repeat("a", maxURI):  "longer",
	} {
		if _, err := parsePattern(pattern); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got error %v, want one with %q and no password", pattern, err, want)
		}
	}
}

// FuzzPattern holds the path matcher against a regular expression, and the index against the matcher.
func FuzzPattern(f *testing.F) {
	for _, c := range patternCases() {
		f.Add(c.pattern, c.uri)
	}
	f.Fuzz(func(t *testing.T, pattern, uri string) {
		p, err := parsePattern(pattern)
		r, uriErr := ParseRepository(uri)
		if err != nil || uriErr != nil {
			return
		}
		var quoted []string
		for part := range strings.SplitSeq(p.path, "*") {
			part, _ = url.PathUnescape(part)
			quoted = append(quoted, regexp.QuoteMeta(part))
		}
		if re, err := regexp.Compile("(?s)^" + strings.Join(quoted, ".*") + "$"); err == nil && utf8.ValidString(r.path) && re.MatchString(r.path) != p.coversPath(r.path) {
			t.Fatalf("%q and the pattern disagree on %q", re, r.path)
		}
		key := SecretKeys(&Secret{Meta: Meta{Namespace: "team"}, Patterns: []Pattern{p}})[0]
		if p.Mismatch(r) == "" && !slices.Contains(slices.Collect(r.SecretKeys("team")), key) {
			t.Fatalf("a lookup misses the key %q", key)
		}
	})
}
