package load

import (
	"math"
	"math/rand/v2"
)

// These bound a random shape, so that a control plane on two cores takes it in about a minute.
const (
	mostObjects = 1500
	mostBytes   = 12 << 20
)

// Random returns a shape in which a third of the dimensions are as large as the API server allows, and the others of any size.
func Random(seed uint64) Shape {
	r := rand.New(rand.NewPCG(seed, 0))
	coin := func() bool { return r.IntN(2) == 0 }
	upTo := func(most int) int {
		if r.IntN(3) == 0 {
			return most
		}
		return int(math.Pow(float64(most+1), r.Float64())) - 1
	}
	s := Shape{
		Grants: true,
		Floor:  coin(), OwnGateway: r.IntN(4) == 0,
		ListenerSets: upTo(128), Listeners: upTo(64), Ports: upTo(64), WildcardListeners: coin(), TCP: coin(),
		Routes: upTo(1000), Parents: upTo(32), Hosts: upTo(16), Rules: upTo(16), Matches: upTo(8), GRPC: r.IntN(4) == 0,
		Naming:   []Naming{"", NoHosts, SomeWithout, SameHosts, Wildcard}[r.IntN(5)],
		Policies: upTo(1000), PolicyRules: upTo(128), Paths: upTo(32), SchemeBytes: upTo(100_000), PoliciesFirst: coin(),
		Ingresses: upTo(200), AuthConfigs: upTo(200), ListedHosts: upTo(1000), Overlap: coin(),
		HTTPProxies: upTo(200), AuthorizationPolicies: upTo(200), Secrets: upTo(100), Patterns: upTo(256),
	}
	counts := []*int{&s.Routes, &s.Policies, &s.Ingresses, &s.AuthConfigs, &s.HTTPProxies, &s.AuthorizationPolicies, &s.Secrets}
	samples := []Object{s.route(0), s.policy(0), s.ingress(0), s.authConfig(0), proxy(0), s.authorizationPolicy(0), s.secret(0)}
	for {
		objects, bytes := 0, 0
		for i, count := range counts {
			objects, bytes = objects+*count, bytes+*count*len(samples[i].JSON)
		}
		if objects <= mostObjects && bytes <= mostBytes {
			return s
		}
		*counts[r.IntN(len(counts))] /= 2
	}
}
