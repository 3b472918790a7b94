package authgen

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// The types here are the objects as users write them, so that the model shares nothing with the slim ones.

type object = map[string]any

type modelListener struct {
	name, host, protocol, from, kind string
	port                             int
}

type modelParent struct {
	namespace, name, section, kind string
	port                           int
}

type modelMatch struct {
	pathType, path, method string
	header                 bool
}

type modelRoute struct {
	hosts   []string
	parents []modelParent
	matches []modelMatch
}

type modelRule struct {
	Hosts   []string `json:"hosts,omitempty"`
	Methods []string `json:"methods,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

type modelPolicy struct {
	kind, target        string
	rules               []modelRule
	scheme              string
	created, generation int
}

type id struct{ namespace, name string }

func (i id) String() string { return i.namespace + "/" + i.name }

// world is a small cluster, in which names and hosts often meet.
type world struct {
	*rand.Rand
	trusted  map[string]bool
	gateways map[id][]modelListener
	routes   map[id]modelRoute
	policies map[id]modelPolicy
	clock    int
}

var (
	namespaces = []string{"a", "b"}
	patterns   = []string{"*.com", "*.x.com", "*.x.com", "*.a.x.com", "x.com", "a.x.com", "a.x.com", "b.x.com", "c.a.x.com", "y.com"}
	names      = []string{"x.com", "a.x.com", "b.x.com", "c.a.x.com", "d.a.x.com", "e.x.com", "ax.com", "y.com", "z.org"}
	methods    = []string{"GET", "POST"}
	paths      = []string{"/", "/cart", "/cart/", "/cart/1", "/cart/1/a.png", "/carts", "/v1"}
)

func pick[T any](w *world, values ...T) T { return values[w.IntN(len(values))] }

func some[T any](w *world, least, most int, one func() T) []T {
	var values []T
	for range least + w.IntN(most-least+1) {
		values = append(values, one())
	}
	return values
}

func sortedIDs[T any](m map[id]T) []id {
	return slices.SortedFunc(maps.Keys(m), func(a, b id) int { return slices.Compare([]string{a.namespace, a.name}, []string{b.namespace, b.name}) })
}

func (w *world) host() string { return pick(w, patterns...) }

func (w *world) newGateway() []modelListener {
	n := 0
	return some(w, 1, 3, func() modelListener {
		n++
		return modelListener{
			fmt.Sprint("l", n), pick(w, "", "", "*.x.com", w.host()), pick(w, "HTTP", "HTTP", "HTTPS", "HTTPS", "TCP"),
			pick(w, "", "Same", "All", "All", "All", "Selector"), pick(w, "", "", "", "", "HTTPRoute", "GRPCRoute"), pick(w, 80, 8443),
		}
	})
}

func (w *world) newRoute() modelRoute {
	return modelRoute{
		hosts: some(w, 0, 3, w.host),
		parents: some(w, 1, 3, func() modelParent {
			return modelParent{pick(w, "", "a", "b"), pick(w, "g", "h"), pick(w, "", "", "", "l2"), pick(w, "", "", "", "Gateway", "Service"), pick(w, 0, 0, 0, 80)}
		}),
		matches: some(w, 0, 3, func() modelMatch {
			m := modelMatch{pick(w, "", "PathPrefix", "Exact"), pick(w, paths...), pick(w, "", "", "GET", "POST"), w.IntN(4) == 0}
			if w.IntN(8) == 0 {
				m.pathType, m.path = "RegularExpression", "/v[0-9]+"
			}
			return m
		}),
	}
}

func (w *world) newPolicy(old modelPolicy) modelPolicy {
	p := modelPolicy{kind: "HTTPRoute", target: pick(w, "r", "s", "t"), created: old.created, generation: old.generation + 1}
	if w.IntN(4) == 0 {
		p.kind, p.target = "Gateway", pick(w, "g", "h")
	}
	if p.created == 0 {
		w.clock += w.IntN(2)
		p.created = w.clock
	}
	if p.scheme = fmt.Sprintf(`{"authentication": {"m%d": {"anonymous": {}}}}`, w.IntN(3)); w.IntN(10) == 0 {
		p.scheme = `{}`
	}
	p.rules = some(w, 0, 2, func() modelRule {
		return modelRule{
			some(w, 0, 1, w.host),
			some(w, 0, 1, func() string { return pick(w, methods...) }),
			some(w, 0, 2, func() string { return pick(w, "/cart", "/cart*", "/cart/*", "*.png", "*", "/cart/{*}", "/{**}/a.png") }),
		}
	})
	return p
}

// encode leaves out what is zero, as a user would.
func encode(i id, metadata, spec object, status json.RawMessage) []byte {
	var prune func(value any)
	prune = func(value any) {
		switch value := value.(type) {
		case object:
			maps.DeleteFunc(value, func(_ string, field any) bool { prune(field); return field == "" || field == 0 })
		case []object:
			for _, item := range value {
				prune(item)
			}
		}
	}
	maps.Copy(metadata, object{"namespace": i.namespace, "name": i.name})
	prune(spec)
	return must(json.Marshal(object{"metadata": metadata, "spec": spec, "status": status}))
}

func (w *world) namespaceJSON(name string) []byte {
	return encode(id{name: name}, object{"labels": object{"trusted": fmt.Sprint(w.trusted[name])}}, nil, nil)
}

func (w *world) gatewayJSON(i id) []byte {
	var listeners []object
	for _, l := range w.gateways[i] {
		allowed := object{"namespaces": object{"from": l.from, "selector": object{"matchLabels": object{"trusted": "true"}}}}
		if l.kind != "" {
			allowed["kinds"] = []object{{"kind": l.kind}}
		}
		listeners = append(listeners, object{"name": l.name, "hostname": l.host, "port": l.port, "protocol": l.protocol, "allowedRoutes": allowed})
	}
	return encode(i, object{}, object{"listeners": listeners}, nil)
}

func (w *world) routeJSON(i id) []byte {
	var parents, matches []object
	for _, p := range w.routes[i].parents {
		parents = append(parents, object{"namespace": p.namespace, "name": p.name, "sectionName": p.section, "port": p.port, "kind": p.kind})
	}
	for _, m := range w.routes[i].matches {
		match := object{"method": m.method, "path": object{"type": m.pathType, "value": m.path}}
		if m.header {
			match["headers"] = []object{{"name": "x", "value": "y"}}
		}
		matches = append(matches, match)
	}
	return encode(i, object{}, object{"hostnames": w.routes[i].hosts, "parentRefs": parents, "rules": []object{{"matches": matches}}}, nil)
}

func (w *world) policyJSON(i id, status json.RawMessage) []byte {
	p := w.policies[i]
	return encode(i, object{"generation": p.generation, "creationTimestamp": time.Unix(int64(p.created), 0).UTC()},
		object{"targetRef": object{"kind": p.kind, "name": p.target}, "rules": p.rules, "authScheme": json.RawMessage(p.scheme)}, status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
