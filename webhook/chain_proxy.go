package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
)

// Hosts is what the HTTPProxy rules need to know about who holds a host.
type Hosts interface {
	// Await returns an error that says why, unless the other methods can answer.
	Await(ctx context.Context) error
	// ByFQDN returns the HTTPProxies with a lower-cased FQDN, in any class.
	ByFQDN(fqdn string) []*index.Proxy
	// Reserve takes a key or says what is in the way. An error means that it could not tell.
	Reserve(ctx context.Context, want index.Want) (*index.Obstacle, error)
}

// ProxyChain returns the rules for HTTPProxies. With warnOnly they admit everything, and warn of
// what they would refuse.
func ProxyChain(classes index.Classes, hosts Hosts, warnOnly bool) Reviewer {
	c := chain[index.Proxy]{rules: []rule[index.Proxy]{
		{"class", classRule{classes}.check},
		// This one reserves, so it stays last: a refusal by another rule must reserve nothing.
		{"fqdn", fqdnRule{classes, hosts}.check},
	}}
	if warnOnly {
		c.soften = "hostwarden would refuse this: "
	}
	return c
}
