package offline

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// Kind is a kind of object that some job reads.
type Kind string

// The kinds that several jobs read.
const (
	RouteKind     Kind = index.RouteKind
	GatewayKind   Kind = index.GatewayKind
	NamespaceKind Kind = "Namespace"
)

// api says where and how a kind is served.
type api struct {
	resource      schema.GroupVersionResource
	clusterScoped bool
	// withDefaults, if set, applies the CRD's defaults to a spec, so that an object can equal its stored self.
	withDefaults func(spec json.RawMessage) json.RawMessage
}

// recognise returns the kind that an object has, or with exact false the one that it seems meant to
// have. Another project's kind of the same name is neither.
func (w *World) recognise(gvk schema.GroupVersionKind) (k Kind, exact bool) {
	for k, a := range w.apis {
		sameGroup := gvk.Group == a.resource.Group
		// The Gateway API still serves its kinds, unchanged, as v1beta1.
		sameVersion := gvk.Version == a.resource.Version || gvk.Group == index.GatewayGroup && gvk.Version == "v1beta1" ||
			slices.Contains(olderVersions(k), gvk.Version)
		if strings.EqualFold(gvk.Kind, hosts.Kind(k).APIKind()) && (sameGroup || gvk.Group == "" && k != Kind(hosts.IstioGateway)) {
			return k, gvk.Kind == hosts.Kind(k).APIKind() && sameGroup && sameVersion
		}
	}
	return "", false
}

// isNeighbourGroup reports whether an API group is that of a kind that we read, and not the core's.
func (w *World) isNeighbourGroup(group string) bool {
	for _, a := range w.apis {
		if group != "" && group == a.resource.Group {
			return true
		}
	}
	return false
}

// Reads reports whether some job reads a kind.
func (w *World) Reads(k Kind) bool { return w.readers[k] != nil }

// APIVersion returns that of a kind that some job reads.
func (w *World) APIVersion(k Kind) string { return w.apis[k].resource.GroupVersion().String() }

// readsEverything returns an empty world in which every job reads every kind that it can.
func readsEverything() *World {
	return NewWorld(options.Rules{
		Features:    []options.Feature{options.FQDN, options.Auth, options.SourceSecrets},
		HostRules:   options.HostRules{HostKinds: hosts.EnforceableKinds()},
		SecretRules: options.SecretRules{Sources: sources.Scope{Kinds: sources.Kinds()}},
	})
}
