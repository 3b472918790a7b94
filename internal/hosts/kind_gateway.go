package hosts

import "github.com/hostwarden/hostwarden/index"

// Gateway needs grants for the hosts of its listeners, which get DNS records and certificates.
const Gateway Kind = "Gateway"

func gateway() Description {
	return Description{
		Kind:          Gateway,
		Plural:        "Gateways",
		Resource:      index.GatewayResource(),
		Listens:       true,
		FromGateway:   fromGateway,
		ReadListeners: index.DecodeWith[index.Gateway],
	}
}

func fromGateway(g *index.Gateway) *Object {
	return Gateway.fromListeners(g, ParentOf(Gateway, &g.Meta))
}
