package hosts

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// The kinds of the Gateway API.
const (
	// HTTPRoute holds its hostnames on each of its Gateways, and the exact hosts that it gets from their listeners.
	HTTPRoute Kind = "HTTPRoute"
	// GRPCRoute holds what an HTTPRoute does. Its paths are /service/method.
	GRPCRoute Kind = "GRPCRoute"
	// TLSRoute holds what an HTTPRoute does, and takes every path. Contour's own install serves it only as v1alpha2.
	TLSRoute Kind = "TLSRoute"
	// Gateway needs grants for the hosts of its listeners, which get DNS records and certificates.
	Gateway Kind = "Gateway"
	// ListenerSet holds the hosts of its listeners on its Gateway, where the most specific listener takes a host.
	ListenerSet Kind = "ListenerSet"
)

func (k Kind) gatewayAPI(resource string) Description {
	return Description{
		Kind: k, Plural: string(k) + "s", Resource: schema.GroupVersionResource{Group: index.GatewayGroup, Version: "v1", Resource: resource},
	}
}

func (k Kind) routes(resource string, olderVersions ...string) Description {
	d := k.gatewayAPI(resource)
	d.OlderVersions, d.ContourServes, d.FromRoute = olderVersions, true, k.fromRoute
	return d
}

func (k Kind) listeners(resource string) Description {
	d := k.gatewayAPI(resource)
	d.Listens, d.ReadListeners = true, index.DecodeWith[index.Gateway]
	d.FromGateway = func(g *index.Gateway) *Object {
		if k == ListenerSet {
			return k.fromListeners(g, newParent(string(Gateway), g.Parent.Namespace, g.Parent.Name))
		}
		return k.fromListeners(g, ParentOf(Gateway, &g.Meta))
	}
	return d
}
