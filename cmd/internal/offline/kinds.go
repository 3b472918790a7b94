package offline

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// Kind is a kind of object that the commands read. Of two namesakes, one has its group after a dot.
type Kind string

// The kinds that the commands name.
const (
	PolicyKind       Kind = "AuthPolicy"
	GrantKind        Kind = domains.Kind
	RouteKind        Kind = index.RouteKind
	GatewayKind      Kind = index.GatewayKind
	NamespaceKind    Kind = "Namespace"
	IngressClassKind Kind = "IngressClass"
	SecretKind       Kind = "Secret"
	serviceKind      Kind = "Service"

	AuthConfigKind     Kind = "AuthConfig"
	EnvoyFilterKind    Kind = "EnvoyFilter"
	IstioPolicyKind    Kind = "AuthorizationPolicy"
	SecurityPolicyKind Kind = "SecurityPolicy"
	KuadrantPolicyKind Kind = "AuthPolicy.kuadrant.io"
)

// api says where a kind is served, and who reads it.
type api struct {
	Kind
	resource schema.GroupVersionResource
	// older are versions in which it counts too.
	older         []string
	clusterScoped bool
	// hosts and auth are the jobs that read it, and external says that it is other people's auth.
	hosts, auth, external bool
	// generated says that it counts only as a cluster stores it.
	generated bool
}

// apis returns every kind, in the order in which a cluster is asked.
var apis = sync.OnceValue(func() []api {
	var all []api
	forAuth := []Kind{RouteKind, index.GRPCRouteKind, GatewayKind, index.ListenerSetKind}
	for _, k := range hosts.Kinds() {
		a := api{Kind: Kind(k), resource: k.Resource(), older: k.Describe().OlderVersions, hosts: true}
		a.auth = slices.Contains(forAuth, a.Kind)
		all = append(all, a)
	}
	all = append(all,
		api{Kind: GrantKind, resource: domains.Resource(), clusterScoped: true, hosts: true},
		api{Kind: NamespaceKind, resource: index.NamespaceResource(), clusterScoped: true, hosts: true, auth: true},
		api{Kind: IngressClassKind, resource: resource("ingressclasses.v1.networking.k8s.io"), clusterScoped: true, hosts: true},
		api{Kind: index.GatewayClassKind, resource: index.GatewayClassResource(), clusterScoped: true, auth: true},
		api{Kind: PolicyKind, resource: index.AuthPolicyResource(), auth: true},
		api{Kind: serviceKind, resource: index.ServiceResource(), auth: true, generated: true},
		api{Kind: AuthConfigKind, resource: authConfigResource, auth: true, generated: true},
		api{Kind: EnvoyFilterKind, resource: envoyFilterResource, auth: true, generated: true},
		api{Kind: IstioPolicyKind, resource: istioPolicyResource, older: []string{"v1beta1"}, auth: true, external: true},
		api{Kind: SecurityPolicyKind, resource: resource("securitypolicies.v1alpha1.gateway.envoyproxy.io"), external: true},
		api{Kind: KuadrantPolicyKind, resource: resource("authpolicies.v1.kuadrant.io"), older: []string{"v1beta3"}, external: true},
		api{Kind: SecretKind, resource: index.SecretResource()},
	)
	for _, k := range sources.Kinds() {
		all = append(all, api{Kind: Kind(k.Name), resource: k.Resource})
	}
	return all
})

func resource(name string) schema.GroupVersionResource {
	gvr, _ := schema.ParseResourceArg(name)
	return *gvr
}

func (k Kind) api() api {
	return apis()[slices.IndexFunc(apis(), func(a api) bool { return a.Kind == k })]
}

// GroupVersionKind returns the kind as a manifest spells it.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	return k.api().resource.GroupVersion().WithKind(k.bare())
}

func (k Kind) bare() string {
	name, _, _ := strings.Cut(string(k), ".")
	return hosts.Kind(name).APIKind()
}

// IsPolicy reports whether an object of the kind, ours or not, may guard a route.
func (k Kind) IsPolicy() bool { return k == PolicyKind || k.api().external }

// HoldsHosts reports whether the kind is one of hosts.Kinds.
func (k Kind) HoldsHosts() bool { return slices.Contains(hosts.Kinds(), hosts.Kind(k)) }

// readUnder reports whether a job that is turned on reads the kind.
func (a api) readUnder(rules options.Rules) bool {
	if !a.hosts && !a.auth && !a.external {
		return rules.Has(options.SourceSecrets) && (a.Kind == SecretKind || rules.Sources.HasKind(string(a.Kind)))
	}
	return rules.Has(options.FQDN) && (a.hosts || a.external) || rules.Has(options.Auth) && (a.auth || a.external)
}

// recognise returns the kind that an object in a file has, or with exact false the one that it seems meant to have.
// Another project's kind of the same name is neither.
func recognise(gvk schema.GroupVersionKind) (k Kind, exact bool) {
	for _, a := range apis() {
		sameGroup := gvk.Group == a.resource.Group
		// The Gateway API still serves its kinds, unchanged, as v1beta1.
		stillServed := gvk.Group == index.GatewayGroup && gvk.Version == "v1beta1"
		sameVersion := gvk.Version == a.resource.Version || stillServed || slices.Contains(a.older, gvk.Version)
		// Ingresses were once in that group.
		mayBeMeant := sameGroup || gvk.Group == "" || gvk.Group == "extensions"
		if strings.EqualFold(gvk.Kind, a.bare()) && mayBeMeant && !a.generated {
			return a.Kind, gvk.Kind == a.bare() && sameGroup && sameVersion
		}
	}
	return "", false
}

// opaque is a kind that decides who reaches what, and that hostwarden cannot see into.
type opaque struct {
	// wayOut says how to get at the hosts that an object serves, and is empty if it serves none of its own.
	wayOut string
	// deploys says that an object stands for other objects.
	deploys bool
}

func opaqueKind(kind schema.GroupKind) (o opaque, is bool) {
	switch kind.String() {
	case "HelmRelease.helm.toolkit.fluxcd.io", "HelmRelease.helm.fluxcd.io", "HelmChart.helm.cattle.io":
		return opaque{"render each with helm template, or ask the cluster", true}, true
	case "Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io":
		return opaque{"name the manifests that each deploys, or ask the cluster", true}, true
	case "TCPRoute.gateway.networking.k8s.io", "UDPRoute.gateway.networking.k8s.io", "ReferenceGrant.gateway.networking.k8s.io",
		"EnvoyFilter.networking.istio.io", "RequestAuthentication.security.istio.io",
		"AuthConfig.authorino.kuadrant.io", "ExtensionService.projectcontour.io", "Middleware.traefik.io", "Middleware.traefik.containo.us":
		return opaque{}, true
	}
	isTraefik := kind.Group == traefikRoutes.Group || kind.Group == "traefik.containo.us"
	return opaque{wayOut: traefikWayOut}, isTraefik && strings.HasPrefix(kind.Kind, "IngressRoute")
}

const traefikWayOut = "hostwarden does not read Traefik's rules"

var traefikRoutes = resource("ingressroutes.v1alpha1.traefik.io")
