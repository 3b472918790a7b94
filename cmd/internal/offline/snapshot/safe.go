package snapshot

import (
	"cmp"
	"encoding/json"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/index"
)

// withheld stands for a text of which only its presence counts. Some of them must be URLs.
const withheld = "https://withheld.invalid"

// field is a node in a tree of the fields that are safe to publish.
type field struct {
	below map[string]*field
	// keep says that all of its value is safe. Otherwise its texts are withheld, and of a map only what is below stays.
	keep bool
	// standIn, if set, takes the place of a map.
	standIn json.RawMessage
}

// tree reads paths, which pass through lists. * is any name, a|b either, and a last ? keeps only that the field is there.
func tree(paths ...string) *field {
	root := &field{}
	for _, path := range paths {
		root.add(strings.Split(path, "."))
	}
	return root
}

func (f *field) add(path []string) {
	names, onlyPresence := strings.CutSuffix(path[0], "?")
	if f.below == nil {
		f.below = map[string]*field{}
	}
	for name := range strings.SplitSeq(names, "|") {
		f.below[name] = cmp.Or(f.below[name], &field{})
		if len(path) > 1 {
			f.below[name].add(path[1:])
		} else {
			f.below[name].keep = !onlyPresence
		}
	}
}

const (
	targets        = "spec.targetRef|targetRefs.group|kind|name|sectionName"
	proxyCondition = "spec.routes|includes.conditions."
	method         = "spec.authScheme.authentication.*."
)

var (
	gatewayRoute = tree(
		"spec.hostnames", "spec.parentRefs.group|kind|namespace|name|sectionName|port", "spec.rules.name",
		"spec.rules.matches.path.type|value", "spec.rules.matches.method", "spec.rules.matches.headers|queryParams.name",
		"spec.rules.backendRefs.group|kind|namespace|name", "spec.rules.filters.type",
		"spec.rules.filters.requestRedirect.hostname|path?", "spec.rules.backendRefs.filters.type",
	)
	listeners = tree(
		"spec.gatewayClassName|allowedListeners|parentRef", "spec.addresses.type",
		"spec.listeners.name|hostname|port|protocol|allowedRoutes",
	)
	kuadrantRules = []string{"when|routeSelectors?", "rules.authentication.*.anonymous|plain?"}
)

// safe has every kind that a snapshot holds, with its fields beside the metadata.
var safe = map[offline.Kind]*field{
	offline.NamespaceKind:    tree(),
	offline.IngressClassKind: tree("spec.controller"),
	index.GatewayClassKind:   tree("spec.controllerName"),
	offline.GrantKind:        tree("spec"),
	offline.GatewayKind:      listeners,
	index.ListenerSetKind:    listeners,
	offline.RouteKind:        gatewayRoute,
	index.GRPCRouteKind:      gatewayRoute,
	"TLSRoute":               gatewayRoute,
	"HTTPProxy": tree(
		"spec.ingressClassName", "spec.virtualhost.fqdn", "spec.virtualhost.tls?", "spec.includes.namespace|name",
		proxyCondition+"prefix|exact|regex", proxyCondition+"header|queryParameter.name",
		"spec.routes|tcpproxy.services.name", "spec.tcpproxy.include.namespace|name",
		"spec.virtualhost.authorization.failOpen", "spec.virtualhost.authorization.authPolicy.disabled",
		"spec.virtualhost.jwtProviders.default",
		"spec.routes.permitInsecure|requestRedirectPolicy|directResponsePolicy?",
		"spec.routes.authPolicy|jwtVerificationPolicy.disabled|require?",
	),
	"Ingress": tree(
		"spec.ingressClassName", "spec.tls.hosts", "spec.rules.host", "spec.rules.http.paths.path|pathType",
		"spec.rules.http.paths.backend.service.name", "spec.defaultBackend.service.name",
	),
	"Route": tree("spec.host|subdomain|wildcardPolicy|path", "spec.to|alternateBackends.kind|name", "spec.tls.termination",
		"spec.tls.certificate|externalCertificate?"),
	"Istio Gateway": tree("spec.selector", "spec.servers.hosts"),
	"VirtualService": tree(
		"spec.hosts|gateways", "spec.http|tls|tcp.match.gateways|sniHosts",
		"spec.http.match.uri.prefix|exact|regex", "spec.http|tls|tcp.match.*?",
		"spec.http|tls|tcp.route.destination.host", "spec.http.delegate.namespace|name", "spec.http.redirect|directResponse?",
	),
	offline.PolicyKind: policy(),
	offline.SecurityPolicyKind: tree(
		targets, "spec.extAuth|jwt|oidc|basicAuth|apiKeyAuth.optional|failOpen?",
	),
	offline.KuadrantPolicyKind: tree(
		targets, "spec."+kuadrantRules[0], "spec."+kuadrantRules[1],
		"spec.defaults|overrides."+kuadrantRules[0], "spec.defaults|overrides."+kuadrantRules[1],
	),
	offline.IstioPolicyKind: tree(
		targets, "spec.action|selector", "spec.provider.name",
		"spec.rules.to.operation.hosts|notHosts|paths|notPaths|methods|notMethods|ports|notPorts", "spec.rules.from.source.*?",
		"spec.rules.when.key", "spec.rules.when.values?",
	),
}

// policy keeps the ways in which a scheme authenticates, and as much else as keeps it valid or not.
func policy() *field {
	root := tree(
		targets, "spec.rules|overrides", "spec.authScheme.when?", method+"when|anonymous|apiKey|x509|kubernetesTokenReview?",
		method+"jwt.issuerUrl|jwksUrl|timeout?", method+"oauth2Introspection.endpoint?", method+"plain.selector|expression?",
		"status.hosts", "status.lastGood.targetRef.group|kind|name",
		"status.conditions.type|status|reason|observedGeneration|lastTransitionTime",
	)
	scheme := root.below["spec"].below["authScheme"].below
	ways := scheme["authentication"].below["*"].below
	condition := []byte(`{"selector":"withheld","operator":"eq","value":"withheld"}`)
	secrets := []byte(`{"selector":{"matchLabels":{"authorino.kuadrant.io/managed-by":"authorino"}}}`)
	scheme["when"].standIn, ways["when"].standIn, ways["apiKey"].standIn, ways["x509"].standIn = condition, condition, secrets, secrets
	return root
}

const nginx = "nginx.ingress.kubernetes.io/"

// The safe annotations are kept. Of the withheld ones, and of any other that bears on an object's hosts, it is kept that they are there.
var (
	safeAnnotations = []string{
		index.HandoverAnnotation, index.PodsLabelledAnnotation, networkingv1.AnnotationIsDefaultIngressClass, "istio.io/dry-run",
		nginx + "satisfy", nginx + "auth-tls-verify-client", nginx + "ssl-redirect", nginx + "use-regex", nginx + "ssl-passthrough",
		index.DNSAnnotation, index.AlphaDNSAnnotation, nginx + "server-alias", nginx + "from-to-www-redirect", "kubernetes.io/tls-acme",
		"kubernetes.io/ingress.class", "projectcontour.io/ingress.class", nginx + "use-regex", nginx + "ssl-passthrough",
	}
	withheldAnnotations = []string{index.PublicAnnotation, nginx + "auth-url", nginx + "auth-type", nginx + "auth-tls-secret"}
)
