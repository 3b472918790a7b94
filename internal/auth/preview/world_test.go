package preview

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func documents(manifests ...string) (all []json.RawMessage) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader([]byte(strings.Join(manifests, "\n---\n"))))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return all
		}
		var list struct{ Items []json.RawMessage }
		must(0, json.Unmarshal(must(raw, err), &list))
		if all = append(all, list.Items...); list.Items == nil {
			all = append(all, raw)
		}
	}
}

// worldOf makes each object younger than those before it.
func worldOf(all []json.RawMessage) (auth.Objects, *plan.Stored) {
	o, stored := auth.NewObjects(), plan.NewStored()
	for i, raw := range all {
		switch created := int64(i + 1); must(index.Decode[metav1.TypeMeta](raw)).Kind {
		case "AuthPolicy":
			p := must(index.Decode[index.AuthPolicy](raw))
			p.Created = created
			o.PutPolicy(p)
		case "HTTPRoute", "GRPCRoute":
			route := must(index.Decode[index.FullRoute](raw))
			route.Created = created
			o.PutRoute(&route.Route)
		case "Gateway", "ListenerSet":
			parent := must(index.Decode[index.Gateway](raw))
			parent.Created = created
			o.PutParent(parent)
		case "GatewayClass":
			o.PutClass(must(index.Decode[index.GatewayClass](raw)))
		case "Service":
			o.PutService(must(index.Decode[index.Service](raw)))
		case "Namespace":
			o.PutNamespace(must(index.Decode[index.Namespace](raw)))
		case "AuthConfig", "AuthorizationPolicy", "EnvoyFilter":
			stored.Put(must(index.Decode[generated.Object](raw)))
		}
	}
	return o, stored
}

var options = auth.Options{Provider: "authorino"}

func pictureOf(all []json.RawMessage) *Picture {
	objects, stored := worldOf(all)
	stored.Inform(&objects, nil)
	return New(objects, options, nil, nil)
}

func picture(manifests ...string) *Picture { return pictureOf(documents(manifests...)) }

func nameOf(id string) types.NamespacedName {
	namespace, name, _ := strings.Cut(id, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func manifest(kind, id, metadata, spec string) string {
	return fmt.Sprintf("{kind: %s, metadata: {namespace: %q, name: %q, %s}, spec: {%s}}", kind, nameOf(id).Namespace, nameOf(id).Name, metadata, spec)
}

const (
	keys      = "authScheme: {authentication: {keys: {apiKey: {selector: {matchLabels: {authorino.kuadrant.io/managed-by: authorino}}}}}}"
	anonymous = "authScheme: {authentication: {everyone: {anonymous: {}}}}"
	public    = "annotations: {hostwarden.io/public: meant}"
	redirect  = "rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]"
)

func listener(protocol string, port int, host string) string {
	return fmt.Sprintf("{name: l%d, protocol: %s, port: %[1]d, hostname: %[3]q, allowedRoutes: {namespaces: {from: All}}}", port, protocol, host)
}

func gateway(listeners ...string) string {
	return manifest("Gateway", "edge/public", "",
		"gatewayClassName: istio, allowedListeners: {namespaces: {from: All}}, listeners: ["+strings.Join(listeners, ", ")+"]")
}

var edge = gateway(listener("HTTP", 80, "*.test"), listener("HTTPS", 443, "*.test"))

func listenerSet(id string, listeners ...string) string {
	return manifest("ListenerSet", id, "", "parentRef: {namespace: edge, name: public}, listeners: ["+strings.Join(listeners, ", ")+"]")
}

func annotatedRoute(id, metadata, hosts, rules string) string {
	return manifest("HTTPRoute", id, metadata, "parentRefs: [{namespace: edge, name: public}], hostnames: ["+hosts+"], "+rules)
}

func route(id, hosts, rules string) string { return annotatedRoute(id, "", hosts, rules) }

func prefix(path string) string { return "rules: [{matches: [{path: {value: " + path + "}}]}]" }

// policy is for the route of its own name.
func policy(id, spec string) string {
	return manifest("AuthPolicy", id, "", "targetRef: {kind: HTTPRoute, name: '"+nameOf(id).Name+"'}, "+spec)
}

func floor(spec string) string {
	return manifest("AuthPolicy", "edge/floor", "", "targetRef: {kind: Gateway, name: public}, "+spec)
}
