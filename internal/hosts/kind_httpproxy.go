package hosts

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/index"
)

// HTTPProxy is Contour's. It holds spec.virtualhost.fqdn, in its class.
const HTTPProxy Kind = "HTTPProxy"

func httpProxy() Description {
	return Description{
		Kind:          HTTPProxy,
		Plural:        "HTTPProxies",
		Resource:      schema.GroupVersionResource{Group: "projectcontour.io", Version: "v1", Resource: "httpproxies"},
		InClass:       true,
		ContourServes: true,
		Exclusive:     true,
		annotations:   []string{contourClassAnnotation, ingressClassAnnotation},
		read:          readHTTPProxy,
	}
}

type wireConditions struct {
	Conditions []struct {
		Prefix string `json:"prefix"`
		Exact  string `json:"exact"`
	} `json:"conditions"`
}

func (w wireConditions) path() string {
	path := "/"
	for _, condition := range w.Conditions {
		path = cmp.Or(condition.Prefix, condition.Exact, path)
	}
	return path
}

func readHTTPProxy(decode func(wire any) error, _ Rules) (*Object, error) {
	var wire struct {
		Metadata index.WireMeta `json:"metadata"`
		Spec     struct {
			IngressClassName string `json:"ingressClassName"`
			VirtualHost      struct {
				FQDN string `json:"fqdn"`
			} `json:"virtualhost"`
			Routes   []wireConditions `json:"routes"`
			Includes []wireConditions `json:"includes"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return nil, err
	}
	o := newObject(&wire.Metadata, HTTPProxy, []string{wire.Spec.VirtualHost.FQDN})
	used, ignored := classSettings(wire.Metadata.Annotations, wire.Spec.IngressClassName)
	o.Class = used.class
	for _, setting := range ignored {
		o.warn("%s (%q) is ignored: Contour takes the class from %s (%q)", setting.field, setting.class, used.field, used.class)
	}
	delegated := map[string]bool{}
	for _, include := range wire.Spec.Includes {
		// Contour lets "/" repeat, and a second condition may tell two includes apart.
		if path := include.path(); path != "/" && len(include.Conditions) == 1 {
			if delegated[path] {
				o.warn("spec.includes delegates the prefix %q twice, and Contour ignores all but the first; keep one", index.Clip(path))
				break
			}
			delegated[path] = true
		}
	}
	var paths []hostPath
	for _, route := range slices.Concat(wire.Spec.Routes, wire.Spec.Includes) {
		paths = append(paths, hostPath{path: route.path()})
	}
	o.setPaths(paths)
	return o, nil
}
