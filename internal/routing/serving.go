package routing

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// This file and precedence.go predict what Istio and Envoy do, for the commands. No generated object rests on them.

// VirtualHost is the routes that a request for some name meets on one port.
type VirtualHost struct {
	Host string
	Port int32
	// Routes has the oldest first.
	Routes []*index.Route
}

// VirtualHostsFor returns, by port, where a request with a name in its Host header goes. On an HTTPS port the server
// name of the TLS handshake picks the listener, and the Host header only a route of that listener. Where that has
// none, a wider listener's count, since Istio drops a listener that lacks its certificate.
func (g *Gateway) VirtualHostsFor(name, serverName string) (found []*VirtualHost) {
	picked := map[int32]string{}
	for _, parent := range g.Parents() {
		for _, l := range parent.Listeners {
			if l.HTTPS && index.HostCovers(l.Host, serverName) {
				picked[l.Port] = index.NarrowerHost(cmp.Or(picked[l.Port], index.AnyHost), l.Host)
			}
		}
	}
	byPort := g.virtualHosts(name, func(b binding) bool { return b.listener.HTTPS && index.HostCovers(b.listener.Host, serverName) })
	maps.Copy(byPort, g.virtualHosts(name, func(b binding) bool {
		return (!b.listener.HTTPS || b.listener.Host == picked[b.listener.Port]) && !b.isolated()
	}))
	for _, v := range byPort {
		v.Routes = slices.Compact(v.Routes)
		found = append(found, v)
	}
	slices.SortFunc(found, func(a, b *VirtualHost) int { return cmp.Compare(a.Port, b.Port) })
	return found
}

// virtualHosts returns, by port, the most specific one that some bindings make for a name.
func (g *Gateway) virtualHosts(name string, counts func(binding) bool) map[int32]*VirtualHost {
	byPort := map[int32]*VirtualHost{}
	for _, a := range g.Attachments {
		if !a.Hosts.Covers(name) {
			continue
		}
		for b := range g.bindings(a.Route) {
			if !index.HostCovers(b.host, name) || !counts(b) {
				continue
			}
			v := byPort[b.listener.Port]
			if v == nil || b.host != v.Host && index.HostCovers(v.Host, b.host) {
				v = &VirtualHost{Host: b.host, Port: b.listener.Port}
				byPort[v.Port] = v
			}
			if b.host == v.Host {
				v.Routes = append(v.Routes, a.Route)
			}
		}
	}
	return byPort
}

// Serves reports whether a route may get requests for one of its hosts. It does not where all its listeners leave
// the host to a more specific one, unless that one needs a certificate, which may be missing.
func (g *Gateway) Serves(route *index.Route, host string) bool {
	for b := range g.bindings(route) {
		if b.host == host && (b.listener.HTTPS || !b.isolated()) {
			return true
		}
	}
	return false
}

// isolated reports whether the host belongs to a more specific listener. Only those of one Gateway or ListenerSet are
// compared: where Istio might still serve the route, it counts as served.
func (b binding) isolated() bool {
	l := b.listener
	return b.host != l.Host && slices.ContainsFunc(b.parent.Listeners, func(other index.Listener) bool {
		beside := other.Port == l.Port && other.HTTPS == l.HTTPS && other.Host != l.Host
		return beside && index.HostCovers(l.Host, other.Host) && index.HostCovers(other.Host, b.host)
	})
}

// PortsFor returns, sorted, the ports of the listeners for a name.
func (g *Gateway) PortsFor(name string) (ports []int32) {
	for _, parent := range g.Parents() {
		for _, l := range parent.Listeners {
			if index.HostCovers(l.Host, name) {
				ports = append(ports, l.Port)
			}
		}
	}
	return lists.Set(ports)
}
