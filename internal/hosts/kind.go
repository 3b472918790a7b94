// Package hosts owns what it means to hold a host: the kinds of object that can, their keys, and which
// two holders clash. The server and the commands judge by the same Rules.
//
// To add a kind, write a kind_*.go file, name it in descriptions, and run make manifests.
package hosts

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hostwarden/hostwarden/index"
)

// Kind is a kind of object that names hosts. Grants hold for every one, and --host-kinds says which are enforced: only
// their objects hold keys.
type Kind string

// Description is all that is particular to a kind.
type Description struct {
	Kind Kind
	// Plural is for messages.
	Plural   string
	Resource schema.GroupVersionResource
	// OlderVersions are those to read, the newest first, on a cluster that does not serve that of Resource.
	OlderVersions []string

	// InClass says that an object is in the group of its class, and not only in those of its parents.
	InClass bool
	// ContourServes makes the kind one of those that are enforced unless --host-kinds has a list.
	ContourServes bool
	// Exclusive says that Contour serves no object of the kind if two have one key, or if it is in no listed class.
	Exclusive bool
	// Listens says that the hosts of an object are those of its listeners.
	Listens bool
	// NeverHolds says that only the grants count for the kind, so that it is no value of --host-kinds.
	NeverHolds bool

	// annotations decide an object's hosts, groups or reach, beside its spec and those of external-dns.
	annotations []string
	// BuiltIn says that the kind is no custom resource, so that a write to its status can change its annotations.
	BuiltIn bool

	// Exactly one of these is set. The last two are for the resources that the auth job caches too.
	read        func(decode func(wire any) error, r Rules) (*Object, error)
	FromRoute   func(*index.Route) *Object
	FromGateway func(*index.Gateway) *Object
	// ReadListeners goes with FromGateway.
	ReadListeners index.Builder[index.Gateway]
}

// Annotations returns those that decide an object's hosts, groups or reach.
func (d *Description) Annotations() []string {
	return append([]string{index.DNSAnnotation, index.AlphaDNSAnnotation}, d.annotations...)
}

var descriptions = []Description{
	httpProxy(), ingress(),
	HTTPRoute.routes("httproutes"), GRPCRoute.routes("grpcroutes"), TLSRoute.routes("tlsroutes", "v1alpha3", "v1alpha2"),
	Gateway.listeners("gateways"), ListenerSet.listeners("listenersets"),
	openShiftRoute(), virtualService(), istioGateway(),
}

// Kinds returns every Kind.
func Kinds() []Kind {
	kinds := make([]Kind, len(descriptions))
	for i := range descriptions {
		kinds[i] = descriptions[i].Kind
	}
	return kinds
}

// EnforceableKinds returns the values of --host-kinds.
func EnforceableKinds() []Kind {
	return slices.DeleteFunc(Kinds(), func(k Kind) bool { return k.Describe().NeverHolds })
}

// ContourKinds returns the kinds that Contours serve, given whether one of them has a Gateway.
func ContourKinds(withGateway bool) []Kind {
	return slices.DeleteFunc(Kinds(), func(k Kind) bool {
		d := k.Describe()
		return !d.ContourServes || !d.InClass && !withGateway
	})
}

// Describe returns the description of one of Kinds, which must not be changed.
func (k Kind) Describe() *Description {
	for i := range descriptions {
		if descriptions[i].Kind == k {
			return &descriptions[i]
		}
	}
	panic("no host kind is named " + string(k))
}

// Resource returns the kind's API.
func (k Kind) Resource() schema.GroupVersionResource { return k.Describe().Resource }

// APIKind returns the kind as a manifest has it.
func (k Kind) APIKind() string { return strings.TrimPrefix(string(k), "Istio ") }

// Builder returns what makes the objects of a kind.
func (r Rules) Builder(kind Kind) index.Builder[Object] {
	d := kind.Describe()
	return func(decode func(wire any) error) (*Object, error) {
		switch {
		case d.FromRoute != nil:
			return convert(decode, index.DecodeWith[index.Route], d.FromRoute)
		case d.FromGateway != nil:
			return convert(decode, d.ReadListeners, d.FromGateway)
		}
		return d.read(decode, r)
	}
}

// Decode reads an object of a kind from JSON.
func (r Rules) Decode(kind Kind, data []byte) (*Object, error) {
	return r.Builder(kind)(func(wire any) error { return utiljson.Unmarshal(data, wire) })
}

func convert[T any](decode func(wire any) error, build index.Builder[T], object func(*T) *Object) (*Object, error) {
	slim, err := build(decode)
	if err != nil {
		return nil, err
	}
	return object(slim), nil
}
