package informers

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

const byFQDN = "fqdn"

// Proxies is the informer on every HTTPProxy, indexed by host.
type Proxies struct {
	*Informer[index.Proxy]
	fqdns index.FQDNIndex
}

// NewProxies returns the informer. It does nothing until Run.
func NewProxies(client *Client) Proxies {
	resource, fqdns := NewResource[index.Proxy](client, index.ProxyResource()), index.NewFQDNIndex()
	return Proxies{NewInformer(resource, Selection{}, Indexes[index.Proxy]{byFQDN: fqdns.Values}), fqdns}
}

// ByFQDN returns the HTTPProxies with a lower-cased FQDN, in any class.
func (p Proxies) ByFQDN(fqdn string) []*index.Proxy {
	return slices.DeleteFunc(p.ByIndex(byFQDN, p.fqdns.Value(fqdn)), func(other *index.Proxy) bool { return other.FQDN != fqdn })
}
