package reservations

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// formatOne is stored data: every later release must read it.
const formatOne = `{"version":1,"leaseUID":"L","floor":"41","claims":[` +
	`{"id":"a1","class":"public","fqdn":"x.com","namespace":"n","name":"new","uid":"u1","ttlSeconds":60},` +
	`{"id":"a2","class":"","fqdn":"y.com","namespace":"n","name":"moved","uid":"u2","oldVersion":"7","ttlSeconds":35}]}`

// formatTwo is stored data too.
const formatTwo = `{"version":2,"leaseUID":"L","floors":{"HTTPProxy":"41","HTTPRoute":"","Ingress":"9"},"claims":[` +
	`{"id":"a1","class":"public","fqdn":"x.com","namespace":"n","name":"new","uid":"u1","ttlSeconds":60},` +
	`{"id":"a2","kind":"HTTPRoute","class":"","hosts":["y.com","z.com"],"parents":["Gateway g/edge"],"namespace":"n","name":"new","uid":"u2","ttlSeconds":35}]}`

// formatThree is stored data too.
const formatThree = `{"version":3,"leaseUID":"L","floors":{"HTTPProxy":"41","Route":"9"},"claims":[` +
	`{"id":"a1","class":"public","fqdn":"x.com","namespace":"n","name":"new","uid":"u1","ttlSeconds":60}]}`

func TestKindsThatNobodyAskedForKeepFormatOneUntilTheyHaveAClaim(t *testing.T) {
	const idle = `{"version":1,"leaseUID":"L","floor":"41","floors":{"Ingress":"9"},"claims":[]}`
	want := ledger{"L", map[hosts.Kind]string{hosts.HTTPProxy: "41", hosts.Ingress: "9"}, []claim{}}
	got, err := decodeLedger(idle)
	if diff := cmp.Diff(want, got); err != nil || diff != "" || want.encode(true) != idle {
		t.Errorf("it is written as %s; error %v, (-want +got):\n%s", want.encode(true), err, diff)
	}
	busy, err := decodeLedger(formatTwo)
	if written := busy.encode(true); err != nil || written != formatTwo {
		t.Errorf("with a route's claim it is written as %s; error %v", written, err)
	}
}

func TestTwoFloodsLeaveRoomForALargeClaim(t *testing.T) {
	large := func(namespace string, count int) claim {
		return claim{Kind: hosts.Ingress, Namespace: namespace, Hosts: slices.Repeat([]string{"a-shop.apps.example.com"}, count)}
	}
	var l ledger
	for _, namespace := range []string{"a", "b"} {
		for count := 1000; count > 0; {
			if c := large(namespace, count); l.roomFor(c) == nil {
				l.Claims = append(l.Claims, c)
			} else {
				count--
			}
		}
	}
	if err := l.roomFor(large("other", 900)); err != nil {
		t.Error(err)
	}
}

func TestStoredFormats(t *testing.T) {
	proxy := claim{ID: "a1", Class: "public", FQDN: "x.com", Namespace: "n", Name: "new", UID: "u1", TTLSeconds: 60}
	for text, want := range map[string]ledger{
		formatOne: {"L", map[hosts.Kind]string{hosts.HTTPProxy: "41"}, []claim{proxy,
			{ID: "a2", FQDN: "y.com", Namespace: "n", Name: "moved", UID: "u2", OldVersion: "7", TTLSeconds: 35},
		}},
		formatThree: {"L", map[hosts.Kind]string{hosts.HTTPProxy: "41", hosts.Route: "9"}, []claim{proxy}},
		formatTwo: {"L", map[hosts.Kind]string{hosts.HTTPProxy: "41", hosts.Ingress: "9", hosts.HTTPRoute: ""}, []claim{proxy,
			{ID: "a2", Kind: hosts.HTTPRoute, Hosts: []string{"y.com", "z.com"}, Parents: []hosts.Parent{"Gateway g/edge"},
				Namespace: "n", Name: "new", UID: "u2", TTLSeconds: 35},
		}},
	} {
		got, err := decodeLedger(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, (-want +got):\n%s", err, diff)
		}
		if written := want.encode(false); written != text {
			t.Errorf("it is written as %s", written)
		}
	}
}

// Each flood takes what it can. Those of large claims try ever smaller ones.
func TestFloodsLeaveRoomForOthers(t *testing.T) {
	for _, largest := range []int{1, 1000} {
		var l ledger
		add := func(namespace string, count int) error {
			c := claim{ID: "K3QX7A2MBD1", Kind: hosts.Ingress, Class: "public",
				Hosts:     slices.Repeat([]string{"a-shop.apps.example.com"}, count),
				Namespace: namespace, Name: "a-shop", UID: "52be0f6c-7d0e-4a1c-9d55-0c2b1f6a7e11", TTLSeconds: 60}
			err := l.roomFor(c)
			if err == nil {
				l.Claims = append(l.Claims, c)
			}
			return err
		}
		for n := range 30 {
			for count := largest; count > 0; {
				if add(fmt.Sprint("flood-", n), count) != nil {
					count = count * 9 / 10
				}
			}
		}
		for n := range 5 {
			if err := add(fmt.Sprint("other-", n), 2); err != nil {
				t.Errorf("after floods of up to %d hosts a claim: %v", largest, err)
			}
		}
	}
}

func TestDecodeLedgerRefuses(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{formatOne, "", "unexpected end"},
		{`"version":1,`, "", "no format version"},
		{`"41"`, `"041"`, "floor is not a resourceVersion"},
		{`"7"`, `"seven"`, "claim 1: the old object's resourceVersion"},
		{`"a2"`, `"a1"`, "claim 1: its id is not unique"},
		{`"u1"`, `""`, "claim 0: the object has no"},
		{`:60`, `:0`, "claim 0: its TTL"},
		{`:60`, `:99999999999`, "claim 0: its TTL"},
		{`"id":"a1"`, `"id":"a1","kind":"Service"`, "claim 0"},
		{`"version":1`, `"version":4`, "a newer hostwarden"},
		{`"version":1`, `"version":3,"floors":{"TCPRoute":"1"}`, "a newer hostwarden"},
		{formatOne, `{"claims":{},"version":2}`, "a newer hostwarden"},
	} {
		if _, err := decodeLedger(strings.Replace(formatOne, test.from, test.to, 1)); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("with %s: got %v, want %s", test.to, err, test.want)
		}
	}
}

func TestAFullLedgerFitsItsAnnotation(t *testing.T) {
	for _, class := range []string{"public", strings.Repeat("<\x00\xff\u2028", 200)} {
		var l ledger
		for n := 0; n < 50; {
			c := claim{ID: fmt.Sprint(len(l.Claims)), Class: class, FQDN: "x.com", Namespace: fmt.Sprint("n", n), Name: "a", UID: "u",
				TTLSeconds: 60}
			if err := l.roomFor(c); err == nil {
				l.Claims = append(l.Claims, c)
			} else if n++; !errors.Is(err, hosts.ErrTooManyPending) {
				t.Fatal(err)
			}
		}
		if size := len(l.encode(false)); size > 256<<10-1024 || size < maxBytes/3 {
			t.Errorf("%d claims take %d bytes", len(l.Claims), size)
		}
	}
}

func TestReached(t *testing.T) {
	for _, test := range []struct {
		version, floor string
		want           bool
	}{{"", "", true}, {"", "1", false}, {"9", "10", false}, {"10", "10", true}, {"100", "99", true}, {"junk", "1", false}} {
		if got := reached(test.version, test.floor); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func FuzzLedger(f *testing.F) {
	f.Add(formatOne)
	f.Add(formatTwo)
	f.Add(formatThree)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := decodeLedger(text)
		if err != nil {
			return
		}
		second, err := decodeLedger(first.encode(false))
		if first.LeaseUID == "" {
			second.Floors = first.Floors // they mean nothing then
		}
		if diff := cmp.Diff(first, second, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("written and read again: error %v, (-first +second):\n%s", err, diff)
		}
		for _, c := range first.Claims {
			if size := len(ledger{Claims: []claim{c}}.encode(false)) - len(ledger{}.encode(false)); size > c.size() || c.ttl() <= 0 {
				t.Errorf("%+v takes %d bytes, and claims %d", c, size, c.size())
			}
		}
	})
}
