package reservations

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hostwarden/hostwarden/index"
)

// formatOne is stored data: every later release must read it.
const formatOne = `{"version":1,"leaseUID":"L","floor":"41","claims":[` +
	`{"id":"a1","class":"public","fqdn":"x.com","namespace":"n","name":"new","uid":"u1","ttlSeconds":60},` +
	`{"id":"a2","class":"","fqdn":"y.com","namespace":"n","name":"moved","uid":"u2","oldVersion":"7","ttlSeconds":35}]}`

func TestFormatOne(t *testing.T) {
	want := ledger{Version: 1, LeaseUID: "L", Floor: "41", Claims: []claim{
		{ID: "a1", Class: "public", FQDN: "x.com", Namespace: "n", Name: "new", UID: "u1", TTLSeconds: 60},
		{ID: "a2", FQDN: "y.com", Namespace: "n", Name: "moved", UID: "u2", OldVersion: "7", TTLSeconds: 35},
	}}
	got, err := decodeLedger(formatOne)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
	if text := want.encode(); text != formatOne {
		t.Errorf("it is written as %s", text)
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
		{`"version":1`, `"version":2`, "a newer hostwarden"},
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
			c := claim{ID: fmt.Sprint(len(l.Claims)), Class: class, FQDN: "x.com", Namespace: fmt.Sprint("n", n), Name: "a", UID: "u", TTLSeconds: 60}
			if err := l.roomFor(c); err == nil {
				l.Claims = append(l.Claims, c)
			} else if n++; !errors.Is(err, index.ErrTooManyPending) {
				t.Fatal(err)
			}
		}
		if size := len(l.encode()); size > 256<<10-1024 || size < maxBytes/2 {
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
	f.Fuzz(func(t *testing.T, text string) {
		first, err := decodeLedger(text)
		if err != nil {
			return
		}
		second, err := decodeLedger(first.encode())
		if diff := cmp.Diff(first, second, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("written and read again: error %v, (-first +second):\n%s", err, diff)
		}
		for _, c := range first.Claims {
			if size := len(ledger{Claims: []claim{c}}.encode()) - len(ledger{}.encode()); size > c.size() || c.ttl() <= 0 {
				t.Errorf("%+v takes %d bytes, and claims %d", c, size, c.size())
			}
		}
	})
}
