package hosts

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// Route is OpenShift's. It holds its host in the class whose Ingresses OpenShift turns into Routes.
const Route Kind = "Route"

const routerClass = "openshift-default"

func openShiftRoute() Description {
	return Description{
		Kind:        Route,
		Plural:      "Routes",
		Resource:    schema.GroupVersionResource{Group: "route.openshift.io", Version: "v1", Resource: "routes"},
		InClass:     true,
		BuiltIn:     true,
		annotations: dnsTargetAnnotations,
		read:        readRoute,
	}
}

func readRoute(decode func(wire any) error, r Rules) (*Object, error) {
	var wire struct {
		Metadata index.WireMeta `json:"metadata"`
		Spec     struct {
			Host           string `json:"host"`
			Subdomain      string `json:"subdomain"`
			WildcardPolicy string `json:"wildcardPolicy"`
			Path           string `json:"path"`
			TLS            struct {
				Termination         string    `json:"termination"`
				Certificate         string    `json:"certificate"`
				ExternalCertificate *struct{} `json:"externalCertificate"`
			} `json:"tls"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return nil, err
	}
	spec := wire.Spec
	var names []string
	switch {
	case spec.Host != "":
		names = []string{strings.TrimSuffix(spec.Host, ".")}
	case spec.Subdomain != "":
		names = r.underRouteDomains(spec.Subdomain)
	default: // only a file has neither, since the API server fills the host in
		names = r.generatedHosts(wire.Metadata.Namespace, wire.Metadata.Name)
	}
	if spec.WildcardPolicy == "Subdomain" {
		for _, name := range names {
			if _, domain, found := strings.Cut(name, "."); found {
				names = append(names, "*."+domain)
			}
		}
	}
	o := newObject(&wire.Metadata, Route, names)
	o.Class = routerClass
	if len(names) == 0 && spec.Subdomain != "" {
		o.edit().unbounded = "spec.subdomain may stand for any host, since --route-domains does not name the routers' domains"
	}
	// The router matches whole segments, the longest path first.
	o.setPaths([]hostPath{{path: cmp.Or(spec.Path, "/")}})
	switch {
	case spec.TLS.Termination == "passthrough":
	case spec.TLS.Certificate != "", spec.TLS.ExternalCertificate != nil, hasAny(wire.Metadata.Annotations, dnsTargetAnnotations):
		o.reach = hostSettings
	default:
		o.reach = ownPaths
	}
	o.requirePlain(cmp.Or(spec.Path, "/"))
	return o, nil
}

// generatedHosts returns those that OpenShift would give a Route unasked.
func (r Rules) generatedHosts(namespace, name string) []string {
	return r.underRouteDomains(strings.ReplaceAll(name, ".", "-") + "-" + namespace)
}

// isGenerated goes by the host itself, since anyone can write the annotation that marks a generated one.
func (r Rules) isGenerated(o *Object, host string) bool {
	return o.Kind == Route && slices.Contains(r.generatedHosts(o.Namespace, o.Name), host)
}

func (r Rules) underRouteDomains(label string) []string {
	var names []string
	for _, domain := range r.RouteDomains {
		names = append(names, label+"."+domain)
	}
	return names
}
