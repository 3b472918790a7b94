package index

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The group and the kinds of the Gateway API that a policy can target.
const (
	GatewayGroup = "gateway.networking.k8s.io"
	GatewayKind  = "Gateway"
	RouteKind    = "HTTPRoute"
)

// GatewayResource returns the API of Gateways.
func GatewayResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: GatewayGroup, Version: "v1", Resource: "gateways"}
}

// NamespaceResource returns the API of Namespaces.
func NamespaceResource() schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource("namespaces")
}

// Gateway is what hostwarden keeps of a Gateway, with the API's defaults applied.
type Gateway struct {
	Meta
	Generation int64
	// Listeners holds only those for HTTP and HTTPS.
	Listeners []Listener
}

// Listener is one HTTP or HTTPS listener of a Gateway.
type Listener struct {
	Name string
	Host string
	Port int32
	// RoutesFrom selects the namespaces whose HTTPRoutes may attach.
	RoutesFrom labels.Selector
}

// Fill implements Slim.
func (g *Gateway) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata wireSpecMeta `json:"metadata"`
		Spec     struct {
			Listeners []struct {
				Name          string            `json:"name"`
				Hostname      string            `json:"hostname"`
				Port          int32             `json:"port"`
				Protocol      string            `json:"protocol"`
				AllowedRoutes wireAllowedRoutes `json:"allowedRoutes"`
			} `json:"listeners"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	g.Meta, g.Generation = wire.Metadata.slim(), wire.Metadata.Generation
	for _, l := range wire.Spec.Listeners {
		if l.Protocol == "HTTP" || l.Protocol == "HTTPS" {
			g.Listeners = append(g.Listeners, Listener{l.Name, cmp.Or(l.Hostname, AnyHost), l.Port, l.AllowedRoutes.selector(g.Namespace)})
		}
	}
	return nil
}

type wireAllowedRoutes struct {
	Kinds      []wireKind `json:"kinds"`
	Namespaces struct {
		From     string                `json:"from"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"namespaces"`
}

func (w wireAllowedRoutes) selector(own string) labels.Selector {
	if len(w.Kinds) > 0 && !slices.ContainsFunc(w.Kinds, func(k wireKind) bool { return k.is(RouteKind) }) {
		return labels.Nothing()
	}
	switch w.Namespaces.From {
	case "", "Same":
		return labels.SelectorFromValidatedSet(labels.Set{corev1.LabelMetadataName: own})
	case "All":
		return labels.Everything()
	case "Selector":
		if selector, err := metav1.LabelSelectorAsSelector(w.Namespaces.Selector); err == nil {
			return selector
		}
	}
	return labels.Nothing()
}

type wireKind struct {
	// Group defaults to the Gateway API's; an empty one is the core group.
	Group *string `json:"group"`
	Kind  string  `json:"kind"`
}

func (k wireKind) is(kind string) bool {
	return (k.Group == nil || *k.Group == GatewayGroup) && k.Kind == kind
}

// Namespace is what hostwarden keeps of a Namespace.
type Namespace struct {
	Meta
	Labels labels.Set
}

// Fill implements Slim.
func (n *Namespace) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata struct {
			wireMeta
			Labels labels.Set `json:"labels"`
		} `json:"metadata"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	n.Meta = wire.Metadata.slim()
	n.Labels = labels.Merge(wire.Metadata.Labels, labels.Set{corev1.LabelMetadataName: n.Name})
	return nil
}

// BareNamespace returns a Namespace with only the label that the API server gives to each.
func BareNamespace(name string) *Namespace {
	return &Namespace{Meta{Name: name}, labels.Set{corev1.LabelMetadataName: name}}
}
