package hosts

import "github.com/hostwarden/hostwarden/index"

// GRPCRoute holds what an HTTPRoute does. Its paths are /service/method.
const GRPCRoute Kind = "GRPCRoute"

func grpcRoute() Description {
	return Description{
		Kind:          GRPCRoute,
		Plural:        "GRPCRoutes",
		Resource:      index.GRPCRouteResource(),
		ContourServes: true,
		FromRoute:     GRPCRoute.fromRoute,
	}
}
