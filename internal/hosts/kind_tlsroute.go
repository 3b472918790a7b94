package hosts

import "github.com/hostwarden/hostwarden/index"

// TLSRoute holds what an HTTPRoute does, and takes every path. Contour's own install serves it only as v1alpha2.
const TLSRoute Kind = "TLSRoute"

func tlsRoute() Description {
	return Description{
		Kind:          TLSRoute,
		Plural:        "TLSRoutes",
		Resource:      index.RouteResource().GroupVersion().WithResource("tlsroutes"),
		OlderVersions: []string{"v1alpha3", "v1alpha2"},
		ContourServes: true,
		FromRoute:     TLSRoute.fromRoute,
	}
}
