package index

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// The group and the kinds of the Gateway API.
const (
	GatewayGroup     = "gateway.networking.k8s.io"
	GatewayKind      = "Gateway"
	RouteKind        = "HTTPRoute"
	GRPCRouteKind    = "GRPCRoute"
	ListenerSetKind  = "ListenerSet"
	GatewayClassKind = "GatewayClass"
)

// PodsLabelledAnnotation is "true" on a Gateway that Istio does not deploy if its pods have the
// label by which Istio applies policies.
const PodsLabelledAnnotation = "hostwarden.io/pods-labelled"

// GatewayResource returns the API of Gateways.
func GatewayResource() schema.GroupVersionResource { return gatewayAPI("gateways") }

// RouteResource returns the API of HTTPRoutes.
func RouteResource() schema.GroupVersionResource { return gatewayAPI("httproutes") }

// GRPCRouteResource returns the API of GRPCRoutes.
func GRPCRouteResource() schema.GroupVersionResource { return gatewayAPI("grpcroutes") }

// ListenerSetResource returns the API of ListenerSets.
func ListenerSetResource() schema.GroupVersionResource { return gatewayAPI("listenersets") }

// GatewayClassResource returns the API of GatewayClasses.
func GatewayClassResource() schema.GroupVersionResource { return gatewayAPI("gatewayclasses") }

func gatewayAPI(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: GatewayGroup, Version: "v1", Resource: resource}
}

// NamespaceResource returns the API of Namespaces.
func NamespaceResource() schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource("namespaces")
}

// Gateway is what hostwarden keeps of a Gateway or a ListenerSet, with the API's defaults applied.
type Gateway struct {
	Meta
	Generation int64
	// Listeners holds only those for HTTP and HTTPS.
	Listeners []Listener
	// TLSListeners are those for TLSRoutes, whose namespaces RoutesFrom selects there.
	TLSListeners []Listener
	Marks        *Marks
	// StreamPorts are those of the TCP and TLS listeners.
	StreamPorts []int32
	Class       string
	// SelfDeployed says that Istio does not deploy it, so that its pods may listen on other ports.
	SelfDeployed bool
	// PodsLabelled is the value of PodsLabelledAnnotation.
	PodsLabelled bool
	// ListenerSetsFrom selects the namespaces whose ListenerSets may attach. With nil, none may.
	ListenerSetsFrom labels.Selector
	// Parent is the Gateway of a ListenerSet.
	Parent types.NamespacedName
}

// Kind returns Gateway or ListenerSet.
func (g *Gateway) Kind() string {
	if g.Parent.Name != "" {
		return ListenerSetKind
	}
	return GatewayKind
}

// Listener is one HTTP or HTTPS listener of a Gateway.
type Listener struct {
	Name string
	Host string
	Port int32
	// RoutesFrom selects the namespaces whose HTTPRoutes may attach.
	RoutesFrom labels.Selector
	// GRPCRoutesFrom is the same for GRPCRoutes. With nil, none may.
	GRPCRoutesFrom labels.Selector
	HTTPS          bool
}

// Fill implements Slim.
func (g *Gateway) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata wireSpecMeta `json:"metadata"`
		Spec     struct {
			GatewayClassName string `json:"gatewayClassName"`
			Addresses        []struct {
				Type string `json:"type"`
			} `json:"addresses"`
			AllowedListeners struct {
				Namespaces wireNamespaces `json:"namespaces"`
			} `json:"allowedListeners"`
			ParentRef struct {
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"parentRef"`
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
	g.Meta, g.Generation, g.Class = wire.Metadata.Slim(), wire.Metadata.Generation, Shared(wire.Spec.GatewayClassName)
	g.Marks = wire.Metadata.Marks()
	g.ListenerSetsFrom = wire.Spec.AllowedListeners.Namespaces.selector("None", g.Namespace)
	if parent := wire.Spec.ParentRef; parent.Name != "" {
		g.Parent = types.NamespacedName{Namespace: cmp.Or(parent.Namespace, g.Namespace), Name: parent.Name}
	}
	// Istio deploys a Gateway that has no address, or one IP address.
	addresses := wire.Spec.Addresses
	g.SelfDeployed = len(addresses) > 1 || len(addresses) == 1 && cmp.Or(addresses[0].Type, "IPAddress") != "IPAddress"
	g.PodsLabelled = wire.Metadata.Annotations[PodsLabelledAnnotation] == "true"
	for _, l := range wire.Spec.Listeners {
		switch l.Protocol {
		case "HTTP", "HTTPS":
			g.Listeners = append(g.Listeners, Listener{
				Name: l.Name, Host: cmp.Or(l.Hostname, AnyHost), Port: l.Port, HTTPS: l.Protocol == "HTTPS",
				RoutesFrom:     l.AllowedRoutes.selector(RouteKind, g.Namespace),
				GRPCRoutesFrom: l.AllowedRoutes.selector(GRPCRouteKind, g.Namespace),
			})
		case "TLS":
			g.TLSListeners = append(g.TLSListeners, Listener{
				Name: l.Name, Host: cmp.Or(l.Hostname, AnyHost), Port: l.Port, RoutesFrom: l.AllowedRoutes.selector("TLSRoute", g.Namespace),
			})
			fallthrough
		case "TCP":
			g.StreamPorts = append(g.StreamPorts, l.Port)
		}
	}
	return nil
}

type wireAllowedRoutes struct {
	Kinds      []wireKind     `json:"kinds"`
	Namespaces wireNamespaces `json:"namespaces"`
}

func (w wireAllowedRoutes) selector(kind, own string) labels.Selector {
	if len(w.Kinds) > 0 && !slices.ContainsFunc(w.Kinds, func(k wireKind) bool { return k.is(kind) }) {
		return labels.Nothing()
	}
	return w.Namespaces.selector("Same", own)
}

type wireNamespaces struct {
	From     string                `json:"from"`
	Selector *metav1.LabelSelector `json:"selector"`
}

func (w wireNamespaces) selector(defaultFrom, own string) labels.Selector {
	switch from := cmp.Or(w.From, defaultFrom); {
	case from == "Same":
		return labels.SelectorFromValidatedSet(labels.Set{corev1.LabelMetadataName: own})
	case from == "All", from == "Selector" && w.Selector == nil: // so Istio reads it
		return labels.Everything()
	case from == "Selector":
		if selector, err := metav1.LabelSelectorAsSelector(w.Selector); err == nil {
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

// GatewayClass is what hostwarden keeps of a GatewayClass.
type GatewayClass struct {
	Meta
	Controller string
}

// Fill implements Slim.
func (c *GatewayClass) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata WireMeta `json:"metadata"`
		Spec     struct {
			ControllerName string `json:"controllerName"`
		} `json:"spec"`
	}
	err := decode(&wire)
	c.Meta, c.Controller = wire.Metadata.Slim(), wire.Spec.ControllerName
	return err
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
			WireMeta
			Labels labels.Set `json:"labels"`
		} `json:"metadata"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	n.Meta = wire.Metadata.Slim()
	n.Labels = labels.Merge(wire.Metadata.Labels, labels.Set{corev1.LabelMetadataName: n.Name})
	return nil
}

// BareNamespace returns a Namespace with only the label that the API server gives to each.
func BareNamespace(name string) *Namespace {
	return &Namespace{Meta{Name: name}, labels.Set{corev1.LabelMetadataName: name}}
}
