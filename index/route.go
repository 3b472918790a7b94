package index

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// RouteResource returns the API of HTTPRoutes.
func RouteResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: GatewayGroup, Version: "v1", Resource: "httproutes"}
}

// Route is what hostwarden keeps of an HTTPRoute, with the API's defaults applied.
type Route struct {
	Meta
	Generation int64
	// Hosts is never empty: a route without hostnames has AnyHost.
	Hosts   []string
	Parents []Parent
	// OtherParents names the parents that are no Gateway, each as "Kind name".
	OtherParents []string
	// Matches is never empty, and leaves out the conditions on headers and query parameters.
	Matches []RouteMatch
}

// Parent is a route's reference to a Gateway. An empty Section or a zero Port allows any listener.
type Parent struct {
	Gateway types.NamespacedName
	Section string
	Port    int32
}

// RouteMatch is one way in which a request can match a route. An empty Method allows any.
type RouteMatch struct {
	Method   string
	PathType string
	Path     string
}

// The types of a path match that are not left to the implementation.
const (
	PathExact  = "Exact"
	PathPrefix = "PathPrefix"
)

type wireRouteRule struct {
	Matches []wireMatch `json:"matches"`
}

type wireMatch struct {
	Method string `json:"method"`
	Path   struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"path"`
}

// Fill implements Slim.
func (r *Route) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata wireSpecMeta `json:"metadata"`
		Spec     struct {
			Hostnames  []string `json:"hostnames"`
			ParentRefs []struct {
				wireKind
				Namespace   string `json:"namespace"`
				Name        string `json:"name"`
				SectionName string `json:"sectionName"`
				Port        int32  `json:"port"`
			} `json:"parentRefs"`
			Rules []wireRouteRule `json:"rules"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	r.Meta, r.Generation = wire.Metadata.slim(), wire.Metadata.Generation
	r.Hosts = orOne(wire.Spec.Hostnames, AnyHost)
	for _, ref := range wire.Spec.ParentRefs {
		if ref.Kind = cmp.Or(ref.Kind, GatewayKind); !ref.is(GatewayKind) {
			r.OtherParents = append(r.OtherParents, ref.Kind+" "+ref.Name)
			continue
		}
		gateway := types.NamespacedName{Namespace: shared(cmp.Or(ref.Namespace, r.Namespace)), Name: shared(ref.Name)}
		r.Parents = append(r.Parents, Parent{gateway, ref.SectionName, ref.Port})
	}
	for _, rule := range orOne(wire.Spec.Rules, wireRouteRule{}) {
		for _, m := range orOne(rule.Matches, wireMatch{}) {
			r.Matches = append(r.Matches, RouteMatch{m.Method, shared(cmp.Or(m.Path.Type, PathPrefix)), cmp.Or(m.Path.Value, "/")})
		}
	}
	return nil
}

func orOne[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}
