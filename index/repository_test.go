package index

import (
	"net/url"
	"strings"
	"testing"
)

// repositoryCases maps a URI to its canonical form, or to a part of its error.
func repositoryCases() []struct{ uri, want, problem string } {
	return []struct{ uri, want, problem string }{
		{uri: "https://git.example.com/org/app.git", want: "https://git.example.com/org/app.git"},
		{uri: "HTTPS://Git.Example.COM/Org/App", want: "https://git.example.com/Org/App"},
		{uri: "https://example.com", want: "https://example.com/"},
		{uri: "https://example.com:443/a", want: "https://example.com/a"},
		{uri: "https://example.com:/a", want: "https://example.com/a"},
		{uri: "http://example.com:443/a", want: "http://example.com:443/a"},
		{uri: "git://example.com:9418/a", want: "git://example.com/a"},
		{uri: "git+ssh://git@example.com:22/a", want: "ssh://example.com/a"},
		{uri: "https://me:hunter2%2F%40@example.com/a", want: "https://example.com/a"},
		{uri: "https://trusted.example:443@other.example/a", want: "https://other.example/a"},
		{uri: "ssh://me@corp.example@example.com/a", want: "ssh://example.com/a"},
		{uri: "https://example.com./a", want: "https://example.com./a"},
		{uri: "https://[2001:DB8:0::1]:8443/a", want: "https://[2001:db8::1]:8443/a"},
		{uri: "https://example.com/My%20Project/%61pp", want: "https://example.com/My Project/app"},
		{uri: "https://example.com/a/./b/../../c/d/..", want: "https://example.com/c/"},
		{uri: "https://example.com/a/%2e%2E/b", want: "https://example.com/b"},
		{uri: "https://example.com/../a", want: "https://example.com/a"},
		{uri: "https://example.com/a?token=hunter2/../b", want: "https://example.com/a"},
		{uri: "https://example.com/a#main", want: "https://example.com/a"},
		{uri: "ssh://example.com/a#/../b", want: "ssh://example.com/b"},
		{uri: "git@example.com:org/app.git", want: "ssh://example.com/org/app.git"},
		{uri: "example.com:/org/app.git", want: "ssh://example.com/org/app.git"},
		{uri: "git@example.com:2222/app", want: "ssh://example.com/2222/app"},
		{uri: "git@[::1]:app", want: "ssh://[::1]/app"},
		{uri: "git@example.com:a/%2e%2e/b", want: "ssh://example.com/a/%2e%2e/b"},
		{uri: "me:hunter2@example.com/app", want: "ssh://...@example.com/app"},
		{uri: "https://hunter2/x@example.com/app", want: "https://...@example.com/app"},

		{uri: "", problem: "neither"},
		{uri: "example.com/org/app", problem: "neither"},
		{uri: "./dir:name", problem: "neither"},
		{uri: "ext::helper", problem: "neither"},
		{uri: "[example.com:app", problem: "neither"},
		{uri: "ftp://example.com/a", problem: "scheme"},
		{uri: "file:///srv/app", problem: "scheme"},
		{uri: " https://example.com/a", problem: "white space"},
		{uri: "https://example.com\n.other.example/a", problem: "control character"},
		{uri: `https://other.example\@example.com/a`, problem: "backslash"},
		{uri: "https://other.example#@example.com/a", problem: "ambiguous"},
		{uri: "https://other.example?@example.com/a", problem: "ambiguous"},
		{uri: "https://me@other.example@example.com/a", problem: "ambiguous"},
		{uri: "ssh://other.example%2f@example.com/a", problem: "ambiguous"},
		{uri: "ssh://[other.example]@example.com/a", problem: "ambiguous"},
		{uri: "ssh://example.com/a%40[other.example]/b", problem: `"@["`},
		{uri: "example.com:a@[other.example]:b", problem: `"@["`},
		{uri: "https://other.example#.example.com/a", problem: "host"},
		{uri: "https://other.example%2f.example.com/a", problem: "host"},
		{uri: "https://\u212Aube.example/a", problem: "host"},
		{uri: "https://other\u3002example.com/a", problem: "host"},
		{uri: "https://.example.com/a", problem: "host"},
		{uri: "https:///a", problem: "host"},
		{uri: "ssh://-oFlag.example.com/a", problem: "host"},
		{uri: "https://[fe80::1%25eth0]/a", problem: "host"},
		{uri: "https://" + strings.Repeat("a.", 127) + "com/", problem: "host"},
		{uri: "https://me:hunter2/x@example.com/a", problem: "port"},
		{uri: "ssh://git@example.com:org/app", problem: "port"},
		{uri: "https://example.com:65979/a", problem: "port"},
		{uri: "https://example.com/a/..%2fb", problem: "encoded slash"},
		{uri: "https://example.com/a%00", problem: "encoded"},
		{uri: "https://example.com/100%", problem: "hex"},
		{uri: "https://example.com/a//../b", problem: "different ways"},
		{uri: "https://example.com/a/..;/b", problem: "different ways"},
		{uri: "git@example.com:../org/app", problem: "different ways"},
		{uri: "https://example.com/" + strings.Repeat("a", maxURI), problem: "longer"},
	}
}

func TestParseRepository(t *testing.T) {
	for _, c := range repositoryCases() {
		got, err := ParseRepository(c.uri)
		switch {
		case c.problem == "" && (err != nil || got.String() != c.want):
			t.Errorf("%q: got %q and error %v, want %q", c.uri, got, err, c.want)
		case c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)):
			t.Errorf("%q: got %q and error %v, want an error with %q", c.uri, got, err, c.problem)
		case err != nil && strings.Contains(err.Error(), "hunter2"):
			t.Errorf("%q: the error %q holds the password", c.uri, err)
		}
	}
}

func FuzzParseRepository(f *testing.F) {
	for _, c := range repositoryCases() {
		f.Add(c.uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		r, err := ParseRepository(uri)
		if err != nil {
			return
		}
		if !strings.HasPrefix(r.path, "/") || strings.Contains(r.path+"/", "/../") || strings.Contains(r.path+"/", "/./") {
			t.Fatalf("the path %q is not resolved", r.path)
		}
		// Where the standard library finds a host too, it must be the same one.
		if other, err := url.Parse(uri); err == nil && other.Host != "" && r.host[0] != '[' && !strings.EqualFold(other.Hostname(), r.host) {
			t.Fatalf("got host %q, and net/url %q", r.host, other.Hostname())
		}
	})
}
