package pathtoken

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func testOptions() Options {
	return Options{ConfigName: "ours", Hosts: []string{"hostwarden.ns.svc", "*.hooks.example", "127.0.0.1"}, Period: 5 * time.Minute}
}

func toService(name, path string) webhook {
	return webhook{Name: path, ClientConfig: clientConfig{Service: &service{Namespace: "ns", Name: name, Path: path}}}
}

func toURL(url string) webhook { return webhook{ClientConfig: clientConfig{URL: url}} }

func newConfig(name string, stored expiries, paths ...string) *config {
	c := &config{}
	text, _ := json.Marshal(stored)
	c.Name, c.ResourceVersion, c.Annotations = name, "7", map[string]string{annotation: string(text)}
	for _, path := range paths {
		c.Webhooks = append(c.Webhooks, toService("hostwarden", path))
	}
	return c
}

func TestPathOf(t *testing.T) {
	for name, test := range map[string]struct {
		hook webhook
		want string
	}{
		"plain":             {toService("hostwarden", "/v1/validate"), "/v1/validate"},
		"with a token":      {toService("hostwarden", "/v1/mutate/a"), "/v1/mutate/a"},
		"another Service":   {toService("other", "/v1/validate"), ""},
		"no route of ours":  {toService("hostwarden", "/v1/validated"), ""},
		"no path":           {toService("hostwarden", ""), ""},
		"the Service's URL": {toURL("https://hostwarden.ns.svc:8443/v1/validate"), "/v1/validate"},
		"under a wildcard":  {toURL("https://a.hooks.example/v1/validate"), "/v1/validate"},
		"an address":        {toURL("https://127.0.0.1:1/v1/mutate"), "/v1/mutate"},
		"another host":      {toURL("https://other.example/v1/validate"), ""},
		"no URL":            {toURL("%"), ""},
	} {
		if got := testOptions().pathOf(test.hook); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestRenewAtAndPatchFor(t *testing.T) {
	const plain, older, old, fresh = "/v1/validate", "/v1/validate/older", "/v1/validate/old", "/v1/validate/fresh"
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	in := func(seconds time.Duration) time.Time { return now.Add(seconds * time.Second) }
	for name, test := range map[string]struct {
		config  *config
		renewAt time.Time
		token   string
		path    string
		want    expiries
	}{
		"installed": {newConfig("ours", nil, plain), time.Time{}, "fresh", fresh, expiries{plain: in(60), fresh: in(360)}},
		"due": {
			newConfig("ours", expiries{older: in(-1), old: in(50)}, old), in(-10), "fresh", fresh, expiries{old: in(60), fresh: in(360)},
		},
		"long overdue": {newConfig("ours", expiries{old: in(-900)}, old), in(-960), "fresh", fresh, expiries{old: in(60), fresh: in(360)}},
		"reset": {
			newConfig("ours", expiries{older: in(5), old: in(300), plain: in(5)}, plain), time.Time{}, "fresh", fresh,
			expiries{older: in(5), old: in(60), plain: in(60), fresh: in(360)},
		},
		"of unknown age": {newConfig("ours", nil, old), time.Time{}, "fresh", fresh, expiries{old: in(60), fresh: in(360)}},
		"taken back":     {newConfig("ours", expiries{old: in(300)}, old), in(240), "", plain, expiries{old: in(60)}},
	} {
		opts := testOptions()
		test.config.Webhooks = append(test.config.Webhooks, toService("other", plain), toURL("https://127.0.0.1"+plain))
		if at, kept := opts.renewAt(test.config); !kept || !at.Equal(test.renewAt) {
			t.Errorf("%s: renew at %v (%v), want %v", name, at, kept, test.renewAt)
		}
		patch := opts.patchFor(test.config, test.token, now)
		if len(patch.Webhooks) != 1 || patch.Webhooks[0].ClientConfig.Service.Path != test.path || patch.ResourceVersion != "7" {
			t.Errorf("%s: the patch is %+v", name, patch)
		}
		if diff := cmp.Diff(test.want, patch.expiries()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAfterOutage(t *testing.T) {
	opts, ended := Options{Period: 24 * time.Hour}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for written, want := range map[time.Duration]time.Duration{
		-48 * time.Hour:  -24 * time.Hour, // overdue anyway
		-time.Hour:       time.Minute,
		time.Second:      time.Minute,                  // while calls may still have failed
		50 * time.Second: opts.Period + 50*time.Second, // by a replica that returned a little earlier
	} {
		if got := opts.afterOutage(ended.Add(written+opts.Period), ended).Sub(ended); got != want {
			t.Errorf("a token written %s after the outage is renewed after %s, want %s", written, got, want)
		}
	}
}
