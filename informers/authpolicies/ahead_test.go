package authpolicies

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The simulation has only plain hosts. Here wildcards and listeners make routes meet that name no host in common, and
// all that is asked is that nothing is written ahead that the whole plan would not write.
func TestGoingAheadAmongWildcards(t *testing.T) {
	hosts := []string{"", "'*.test'", "'*.sub.test'", "x.test", "y.test", "a.sub.test", "x.test, a.sub.test", "other.example"}
	const listener = "{name: l%d, protocol: HTTP, port: 80, hostname: %q, allowedRoutes: {namespaces: {from: All}}}, "
	ahead := 0
	for seed := range uint64(*seeds) {
		s := &sim{simAPI: &simAPI{random: rand.New(rand.NewPCG(seed, 1))}, parsed: map[*unstructured.Unstructured]simSpec{}}
		s.install()
		s.allowed, s.faulty = nil, true
		all := ""
		for i, host := range []string{"*.test", "x.test", "*.sub.test", "*.example"} {
			if i == 0 || s.random.IntN(2) == 0 {
				all += fmt.Sprintf(listener, i, host)
			}
		}
		s.gateways.store(object("Gateway", "edge", "public", "", "listeners: ["+all+"]"))
		s.storePolicy("edge", "floor", s.random.IntN(2), "targetRef: {kind: Gateway, name: public}")
		for revision := range 12 {
			r := s.routes[s.random.IntN(len(s.routes))]
			r.scheme, r.narrow = (revision+2)*min(s.random.IntN(3), 1), s.random.IntN(3) == 0
			s.httpRoutes.store(object("HTTPRoute", r.namespace, r.name, "",
				"parentRefs: [{namespace: edge, name: public}], hostnames: ["+hosts[s.random.IntN(len(hosts))]+"]"))
			s.putPolicy(r)
			s.step()
		}
		if ahead += s.ahead; s.fault != nil {
			t.Fatalf("seed %d: %v, after:\n%s", seed, s.fault, strings.Join(s.log[max(0, len(s.log)-40):], "\n"))
		}
	}
	if ahead == 0 {
		t.Error("no change has gone ahead")
	}
}
