package webhook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// scriptedHosts answers as it is told, and counts the reservations asked of it. It has no grants.
type scriptedHosts struct {
	fakeRegistry
	cold, err error
	outcome   hosts.Outcome
	panics    bool
	reserves  int
}

func (h *scriptedHosts) Await(context.Context, hosts.Kind) error { return h.cold }

func (h *scriptedHosts) Reserve(_ context.Context, want hosts.Want) (hosts.Outcome, error) {
	h.reserves++
	if h.panics {
		panic("a bug")
	}
	outcome := h.outcome
	outcome.Key = want.Keys[0]
	return outcome, h.err
}

func proxyJSON(class, host, rest string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":"n","name":"me"},"spec":{"ingressClassName":%q,"virtualhost":{"fqdn":%q}%s}}`, class,
		host, rest)
}

func proxyChainFor(tb testing.TB, h *scriptedHosts, warnOnly bool) Reviewer {
	classes, err := hosts.ParseClasses("public,internal")
	if err != nil {
		tb.Fatal(err)
	}
	return HostChain(hosts.HTTPProxy, hosts.Rules{Classes: classes, Cluster: h}, h, h, warnOnly)
}

func TestChainForHTTPProxies(t *testing.T) {
	stored := func(name string) *hosts.Object {
		return &hosts.Object{Meta: index.Meta{Namespace: "m", Name: name}, Kind: hosts.HTTPProxy, Class: "public", Hosts: []string{"x.com"}}
	}
	x, held := proxyJSON("public", "x.com", ""), hosts.Outcome{Holders: []*hosts.Object{stored("other")}}
	const key = `host "x.com" in class "public"`
	for _, test := range []struct {
		name        string
		object, old string
		change      func(*admissionv1.AdmissionRequest)
		hosts       scriptedHosts
		warnOnly    bool
		want        string
		warnings    []string
		reserves    int
	}{
		{name: "free host", object: x, want: "admitted", reserves: 1},
		{name: "no host", object: proxyJSON("public", "", ""), want: "admitted"},
		{name: "unknown class", object: proxyJSON("other", "x.com", ""),
			want: `class 403 ingress class "other" is not allowed; use one of: internal, public`},
		{name: "unset class", object: proxyJSON("", "x.com", ""),
			want: "class 403 the ingress class is not set; set spec.ingressClassName to one of: internal, public"},
		{name: "retired class, same spec", object: proxyJSON("old", "x.com", `,"a":1,"b":2`),
			old: proxyJSON("old", "x.com", `, "b":2,"a":1`), want: "admitted"},
		{name: "retired class, new spec", object: proxyJSON("old", "x.com", `,"a":1`), old: proxyJSON("old", "x.com", `,"a":2`),
			want: `class 403 ingress class "old" is not allowed; use one of: internal, public`},
		{name: "held", object: proxyJSON("public", "X.com", ""), hosts: scriptedHosts{outcome: held}, reserves: 1,
			want: "fqdn 403 " + key + " is held by HTTPProxy m/other; choose another host, or remove it there first" + includes},
		{name: "reserved", object: x,
			hosts: scriptedHosts{outcome: hosts.Outcome{Pending: stored("other"), Remaining: 41200 * time.Millisecond}}, reserves: 1,
			want: "fqdn 403 " + key + " is reserved for HTTPProxy m/other, which was admitted but is not stored yet; choose another host, or try again when the reservation ends in 42s"},
		{name: "duplicate created twice", object: x, hosts: scriptedHosts{outcome: hosts.Outcome{Exists: true}}, reserves: 1,
			want: `fqdn 409 httpproxies.projectcontour.io "me" already exists`},
		{name: "duplicate edited", object: x, old: proxyJSON("public", "X.COM", ""),
			hosts: scriptedHosts{fakeRegistry: fakeRegistry{stored: held.Holders}},
			want:  "admitted", warnings: []string{key + " is also held by HTTPProxy m/other; remove it from all but one"}},
		{name: "class change takes a key", object: x, old: proxyJSON("internal", "x.com", ""), want: "admitted", reserves: 1},
		{name: "cold cache", object: x, old: x, hosts: scriptedHosts{cold: errors.New("waiting")},
			want: "fqdn 503 hostwarden is not ready: waiting; try again"},
		{name: "no permission for a default kind", object: x, hosts: scriptedHosts{cold: hosts.ErrDoneWithout},
			want: "admitted", warnings: []string{"hostwarden did not check its hosts: the job goes on without it"}},
		{name: "ledger full", object: x, hosts: scriptedHosts{err: hosts.ErrTooManyPending}, reserves: 1,
			want: "fqdn 429 cannot reserve " + key + ": too many reservations are pending; try again"},
		{name: "control characters in a cause", object: x, hosts: scriptedHosts{err: errors.New("a\x1b[2J\nb")}, reserves: 1,
			want: "fqdn 503 cannot reserve " + key + ": a\ufffd[2J\ufffdb; try again"},
		{name: "panic", object: x, hosts: scriptedHosts{panics: true}, reserves: 1,
			want: "fqdn 500 hostwarden's fqdn rule failed on this request; its log has the details"},
		{name: "delete", old: "garbage", change: func(r *admissionv1.AdmissionRequest) { r.Operation = admissionv1.Delete },
			want: "admitted"},
		{name: "status", object: "{}", old: x, change: func(r *admissionv1.AdmissionRequest) { r.SubResource = "status" },
			want: "admitted"},
		{name: "null old object", object: x, old: "null", want: "decode 400 request.oldObject is missing or null"},
		{name: "array", object: "[]", want: "decode 400 request.object cannot be read: it is a JSON array, not an object"},
		{name: "warn mode runs every rule", object: proxyJSON("other", "x.com", ""), hosts: scriptedHosts{outcome: held}, warnOnly: true,
			reserves: 1,
			want:     "admitted", warnings: []string{
				`hostwarden would refuse this: ingress class "other" is not allowed; use one of: internal, public`,
				`hostwarden would refuse this: host "x.com" in class "other" is held by HTTPProxy m/other; choose another host, or remove it there first` + includes,
			}},
	} {
		t.Run(test.name, func(t *testing.T) {
			req := &admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: []byte(test.object)}}
			if test.old != "" {
				req.Operation, req.OldObject.Raw = admissionv1.Update, []byte(test.old)
			}
			if test.change != nil {
				test.change(req)
			}
			v := proxyChainFor(t, &test.hosts, test.warnOnly).Review(t.Context(), req)
			got := "admitted"
			if v.Refusal != nil {
				got = fmt.Sprint(v.Rule, " ", v.Refusal.Code, " ", v.Refusal.Message)
			}
			if got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if retry := v.Outcome() == "retry"; retry != strings.HasSuffix(test.want, "; try again") {
				t.Errorf("the outcome is %s", v.Outcome())
			}
			if diff := cmp.Diff(test.warnings, v.Warnings); diff != "" {
				t.Errorf("warnings (-want +got):\n%s", diff)
			}
			if test.hosts.reserves != test.reserves {
				t.Errorf("it reserved %d times, want %d", test.hosts.reserves, test.reserves)
			}
		})
	}
}
