package offline

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// Paths keeps what HTTPProxies and Ingresses do with a request's path, which the server has no use for.
type Paths struct {
	proxies   map[types.NamespacedName]*wireProxy
	ingresses map[types.NamespacedName]*wireIngress
}

func newPaths() *Paths {
	return &Paths{proxies: map[types.NamespacedName]*wireProxy{}, ingresses: map[types.NamespacedName]*wireIngress{}}
}

// Condition is one of an HTTPProxy's. An Ingress's path is given as one too.
type Condition struct {
	Prefix string `json:"prefix"`
	Exact  string `json:"exact"`
	Regex  string `json:"regex"`
	Header *struct {
		Name    string `json:"name"`
		Exact   string `json:"exact"`
		Present bool   `json:"present"`
	} `json:"header"`
	QueryParameter *struct{} `json:"queryParameter"`
}

type wireProxy struct {
	Spec struct {
		Includes []struct {
			Namespace  string      `json:"namespace"`
			Name       string      `json:"name"`
			Conditions []Condition `json:"conditions"`
		} `json:"includes"`
		Routes []struct {
			Conditions []Condition `json:"conditions"`
		} `json:"routes"`
		TCPProxy *struct {
			Include *struct {
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"include"`
		} `json:"tcpproxy"`
	} `json:"spec"`
}

type wireIngress struct {
	Spec struct {
		DefaultBackend *struct{} `json:"defaultBackend"`
		Rules          []struct {
			Host string `json:"host"`
			HTTP struct {
				Paths []struct {
					Path     string `json:"path"`
					PathType string `json:"pathType"`
				} `json:"paths"`
			} `json:"http"`
		} `json:"rules"`
	} `json:"spec"`
}

// put leaves a malformed field empty, since the server would not notice it.
func (p *Paths) put(o *hosts.Object, decode func(wire any) error) {
	switch name := (types.NamespacedName{Namespace: o.Namespace, Name: o.Name}); o.Kind {
	case hosts.HTTPProxy:
		p.proxies[name] = &wireProxy{}
		_ = decode(p.proxies[name])
	case hosts.Ingress:
		p.ingresses[name] = &wireIngress{}
		_ = decode(p.ingresses[name])
	}
}

// Route is a way in which an HTTPProxy or an Ingress serves requests.
type Route struct {
	Object *hosts.Object
	// Host is that of an Ingress's rule, or index.AnyHost. For an HTTPProxy it is empty.
	Host       string
	Conditions []Condition
	// Segments says that a prefix matches only whole segments, and Fallback that any other route comes first.
	Segments, Fallback bool
}

// IngressRoutes returns those of an Ingress.
func (h *HostSet) IngressRoutes(o *hosts.Object) (routes []Route) {
	wire := h.paths.ingresses[types.NamespacedName{Namespace: o.Namespace, Name: o.Name}]
	if o.Kind != hosts.Ingress || wire == nil {
		return nil
	}
	for _, rule := range wire.Spec.Rules {
		host := cmp.Or(strings.ToLower(rule.Host), index.AnyHost)
		for _, p := range rule.HTTP.Paths {
			condition := Condition{Prefix: p.Path}
			if p.PathType == "Exact" {
				condition = Condition{Exact: p.Path}
			} else if p.PathType != "Prefix" && strings.ContainsAny(p.Path, "^+*[]%(") {
				condition = Condition{Regex: p.Path + ".*"}
			}
			routes = append(routes, Route{Object: o, Host: host, Conditions: []Condition{condition}, Segments: p.PathType == "Prefix"})
		}
	}
	if wire.Spec.DefaultBackend != nil {
		routes = append(routes, Route{Object: o, Host: index.AnyHost, Fallback: true})
	}
	return routes
}

// Inclusion is a root HTTPProxy with all that it includes.
type Inclusion struct {
	// Included does not have the root itself, and Missing are includes that name no known object.
	Included []*hosts.Object
	Missing  []types.NamespacedName
	Routes   []Route
}

// Inclusion follows a root's includes. An object that is included in several ways counts for the first few.
func (h *HostSet) Inclusion(root *hosts.Object) (all Inclusion) {
	const mostVisits = 16
	visits, above := map[types.NamespacedName]int{}, sets.New[types.NamespacedName]()
	var visit func(name types.NamespacedName, conditions []Condition)
	visit = func(name types.NamespacedName, conditions []Condition) {
		o, wire := h.Objects[hosts.HTTPProxy].Get(name.Namespace, name.Name), h.paths.proxies[name]
		visits[name]++
		switch first := visits[name] == 1; {
		case o == nil && first:
			all.Missing = append(all.Missing, name)
			return
		case o == nil, above.Has(name), visits[name] > mostVisits, o != root && len(o.Hosts) > 0: // Contour includes no root
			return
		case first && o != root:
			all.Included = append(all.Included, o)
		}
		above.Insert(name)
		defer above.Delete(name)
		for _, route := range wire.Spec.Routes {
			all.Routes = append(all.Routes, Route{Object: o, Conditions: slices.Concat(conditions, route.Conditions)})
		}
		for _, include := range wire.Spec.Includes {
			next := types.NamespacedName{Namespace: cmp.Or(include.Namespace, name.Namespace), Name: include.Name}
			visit(next, slices.Concat(conditions, include.Conditions))
		}
		switch tcp := wire.Spec.TCPProxy; {
		case tcp == nil:
		case tcp.Include != nil:
			visit(types.NamespacedName{Namespace: cmp.Or(tcp.Include.Namespace, name.Namespace), Name: tcp.Include.Name}, nil)
		default:
			all.Routes = append(all.Routes, Route{Object: o, Fallback: true})
		}
	}
	visit(types.NamespacedName{Namespace: root.Namespace, Name: root.Name}, nil)
	return all
}

// FieldsRead returns, as JSON, the fields of an object that each of its readers declares.
func (w *World) FieldsRead(k hosts.Kind, data []byte) (masks []json.RawMessage) {
	decode := func(wire any) error {
		err := utiljson.Unmarshal(data, wire)
		masks = append(masks, Encode(wire))
		return err
	}
	if o, err := w.Hosts.competition.Builder(k)(decode); err == nil {
		newPaths().put(o, decode)
	}
	return masks
}
