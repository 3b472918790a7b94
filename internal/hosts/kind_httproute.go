package hosts

import "github.com/hostwarden/hostwarden/index"

// HTTPRoute holds its hostnames on each of its Gateways, and the exact hosts that it gets from their listeners.
const HTTPRoute Kind = "HTTPRoute"

func httpRoute() Description {
	return Description{
		Kind:          HTTPRoute,
		Plural:        "HTTPRoutes",
		Resource:      index.RouteResource(),
		ContourServes: true,
		FromRoute:     HTTPRoute.fromRoute,
	}
}
