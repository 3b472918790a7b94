package hosts

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAPackedObjectHasTheSameHosts(t *testing.T) {
	rules := testRules(t)
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		suffix := []string{"", "a", ".example.com"}[random.IntN(3)]
		anyHost := func() string {
			head := make([]byte, random.IntN(7))
			for i := range head {
				head[i] = "ab-."[random.IntN(4)]
			}
			return string(head) + suffix
		}
		names := make([]string, 500)
		for i := range names {
			names[i] = anyHost()
		}
		plain := &Object{Kind: Ingress, Hosts: hostSet(names)}
		packed := new(*plain)
		packed.pack()
		if packed.Hosts != nil || !packed.Large() || packed.Cost() != plain.Cost() || !slices.Equal(rules.Keys(packed), rules.Keys(plain)) {
			t.Fatalf("seed %d: packed, it has the hosts %q", seed, packed.AllHosts())
		}
		for _, host := range append([]string{"", "other", anyHost(), anyHost(), anyHost(), anyHost()}, plain.Hosts...) {
			if packed.HasHost(host) != plain.HasHost(host) {
				t.Fatalf("seed %d: packed, it has %q: %v", seed, host, packed.HasHost(host))
			}
		}
	}
}
