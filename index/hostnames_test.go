package index

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNarrowerHost(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want []string
	}{
		{"a.com", "a.com", []string{"a.com"}},
		{"a.com", "b.com", nil},
		{"*", "*", []string{"*"}},
		{"*", "*.a.com", []string{"*.a.com"}},
		{"*.a.com", "x.y.a.com", []string{"x.y.a.com"}},
		{"*.a.com", "*.x.a.com", []string{"*.x.a.com"}},
		{"*.a.com", "a.com", nil},
		{"*.a.com", "xa.com", nil},
		{"*.a.com", "*.xa.com", nil},
	} {
		for _, pair := range [][2]string{{tc.a, tc.b}, {tc.b, tc.a}} {
			var got []string
			if HostsOverlap(pair[0], pair[1]) {
				got = []string{NarrowerHost(pair[0], pair[1])}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("what %q have in common (-want +got):\n%s", pair, diff)
			}
		}
	}
}

func TestWiderHosts(t *testing.T) {
	for host, want := range map[string][]string{
		"*":         nil,
		"localhost": {"*"},
		"x.a.com":   {"*.a.com", "*.com", "*"},
		"*.a.com":   {"*.com", "*"},
	} {
		if diff := cmp.Diff(want, WiderHosts(host)); diff != "" {
			t.Errorf("WiderHosts(%q) (-want +got):\n%s", host, diff)
		}
	}
}
