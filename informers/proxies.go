package informers

import "github.com/hostwarden/hostwarden/index"

const byFQDN = "fqdn"

// Proxies is the informer on every HTTPProxy, indexed by host.
type Proxies struct{ *Informer[index.Proxy] }

// NewProxies returns the informer. It does nothing until Run.
func NewProxies(client *Client) Proxies {
	resource := NewResource[index.Proxy](client, index.ProxyResource())
	return Proxies{NewInformer(resource, Selection{}, Indexes[index.Proxy]{byFQDN: index.ProxyFQDN})}
}

// ByFQDN returns the HTTPProxies with a lower-cased FQDN, in any class.
func (p Proxies) ByFQDN(fqdn string) []*index.Proxy { return p.ByIndex(byFQDN, fqdn) }
