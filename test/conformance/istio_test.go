package conformance

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"
	meshconfig "istio.io/api/mesh/v1alpha1"
	"istio.io/istio/pilot/pkg/config/kube/crd"
	"istio.io/istio/pilot/pkg/model"
	"istio.io/istio/pilot/test/xds"
	"istio.io/istio/pilot/test/xdstest"
	"istio.io/istio/pkg/config"
	"istio.io/istio/pkg/config/mesh"
	"istio.io/istio/pkg/config/schema/collections"
	"istio.io/istio/pkg/config/schema/gvr"
	"istio.io/istio/pkg/config/schema/resource"
	"istio.io/istio/pkg/kube"
	"istio.io/istio/pkg/kube/kclient/clienttest"
	"istio.io/istio/pkg/util/protomarshal"
	"k8s.io/client-go/util/cert"
)

// validate is Istio's validating webhook, but it also refuses a field that Istio does not know.
func validate(raw json.RawMessage) (config.Config, error) {
	var obj crd.IstioKind
	if err := json.Unmarshal(raw, &obj); err != nil {
		return config.Config{}, err
	}
	kind := obj.GroupVersionKind()
	schema, known := collections.Pilot.FindByGroupVersionAliasesKind(resource.FromKubernetesGVK(&kind))
	if !known {
		return config.Config{}, fmt.Errorf("no kind of Istio's: %s", kind)
	}
	if err := protomarshal.ApplyJSONStrict(string(obj.Spec), schema.MustNewInstance().(proto.Message)); err != nil {
		return config.Config{}, err
	}
	converted, err := crd.ConvertObject(schema, &obj, "cluster.local")
	if err != nil {
		return config.Config{}, err
	}
	_, err = schema.ValidateConfig(*converted)
	return *converted, err
}

// gateway is the configuration that Istio sends to one Gateway's Envoy.
type gateway struct {
	object
	listeners []*listenerv3.Listener
	routes    map[string]*routev3.RouteConfiguration
	// servers has the chains that have been unpacked.
	servers map[*listenerv3.FilterChain]*server
}

const serviceEntry = `---
{apiVersion: networking.istio.io/v1, kind: ServiceEntry, metadata: {name: %[1]s, namespace: %[2]s},
 spec: {hosts: [%[1]s.%[2]s.svc.cluster.local], resolution: STATIC, ports: %[3]s, endpoints: [{address: %[4]s}]}}
`

// build runs Istio's discovery server on a world and the objects that were generated for it, for proxies of a version.
func build(t *testing.T, w world, configs []config.Config, version string) []gateway {
	t.Helper()
	settings := mesh.DefaultMeshConfig()
	settings.ExtensionProviders = append(settings.ExtensionProviders, &meshconfig.MeshConfig_ExtensionProvider{
		Name: "kuadrant-authorization",
		Provider: &meshconfig.MeshConfig_ExtensionProvider_EnvoyExtAuthzGrpc{
			EnvoyExtAuthzGrpc: &meshconfig.MeshConfig_ExtensionProvider_EnvoyExternalAuthorizationGrpcProvider{
				Service: "authorino.authorino.svc.cluster.local", Port: 50051,
			},
		},
	})
	// These addresses only tell the Envoys apart. Nothing is sent to them.
	address := func(i int) string { return fmt.Sprint("127.0.1.", i+1) }
	services := fmt.Sprintf(serviceEntry, "authorino", "authorino", "[{number: 50051, name: grpc, protocol: GRPC}]", address(200))
	for i, g := range w.ofKind("Gateway") {
		var ports []string
		for _, l := range w.listenersOf(g) {
			ports = append(ports, fmt.Sprintf("{number: %d, name: tcp-%[1]d, protocol: TCP}", l.Port))
		}
		slices.Sort(ports)
		services += fmt.Sprintf(serviceEntry, g.Metadata.Name+"-istio", g.Metadata.Namespace, "["+strings.Join(slices.Compact(ports), ",")+"]", address(i))
	}
	istiod := xds.NewFakeDiscoveryServer(t, xds.FakeOptions{
		MeshConfig: settings, Configs: configs, ConfigString: services, KubernetesObjectString: kubernetesObjects(t, w),
		KubeClientModifier: func(client kube.Client) { clienttest.MakeCRD(t, client, gvr.ListenerSet) },
	})

	var gateways []gateway
	for i, g := range w.ofKind("Gateway") {
		labels := map[string]string{"gateway.networking.k8s.io/gateway-name": g.Metadata.Name}
		proxy := istiod.SetupProxy(&model.Proxy{
			Type: model.Router, ConfigNamespace: g.Metadata.Namespace, IPAddresses: []string{address(i)}, Labels: labels,
			Metadata: &model.NodeMetadata{Labels: labels, IstioVersion: version},
		})
		built := gateway{object: g, listeners: istiod.Listeners(proxy), servers: map[*listenerv3.FilterChain]*server{}}
		built.routes = xdstest.ExtractRouteConfigurations(istiod.RoutesFromListeners(proxy, built.listeners))
		gateways = append(gateways, built)
	}
	return gateways
}

var keyPair = sync.OnceValue(func() map[string]string {
	crt, key, err := cert.GenerateSelfSignedCertKey("conformance.test", nil, nil)
	if err != nil {
		panic(err)
	}
	return map[string]string{"tls.crt": base64.StdEncoding.EncodeToString(crt), "tls.key": base64.StdEncoding.EncodeToString(key)}
})

// kubernetesObjects returns the world as Istio finds it: each object younger than the one before, each
// namespace with the Secret "tls", and each route with a backend or a redirect of its own, which shows who
// served a request.
func kubernetesObjects(t *testing.T, w world) string {
	var documents []string
	for i, o := range w {
		fields := o.fields(t)
		metadata := fields["metadata"].(map[string]any)
		metadata["creationTimestamp"] = fmt.Sprintf("2026-01-01T00:%02d:%02dZ", i/60, i%60)
		switch {
		case o.Kind == "AuthPolicy":
			continue
		case o.Kind == "Namespace":
			labels, _ := metadata["labels"].(map[string]any)
			if labels == nil {
				labels = map[string]any{}
			}
			labels["kubernetes.io/metadata.name"], metadata["labels"] = o.Metadata.Name, labels
			documents = append(documents, fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: tls, namespace: %s}\ndata: %s", o.Metadata.Name, toJSON(keyPair())))
		case o.onlyRedirects():
			o.text = strings.ReplaceAll(o.text, "scheme: https", "hostname: "+backendName(o)+"."+o.Metadata.Namespace)
			fields["spec"] = o.fields(t)["spec"]
		case strings.HasSuffix(o.Kind, "Route"):
			spec := fields["spec"].(map[string]any)
			rules, _ := spec["rules"].([]any)
			if rules == nil {
				rules = []any{map[string]any{}}
			}
			for _, rule := range rules {
				rule.(map[string]any)["backendRefs"] = []any{map[string]any{"name": backendName(o), "port": 80}}
			}
			spec["rules"] = rules
			documents = append(documents, fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, namespace: %s}\nspec: {ports: [{name: http, port: 80}]}",
				backendName(o), o.Metadata.Namespace))
		}
		documents = append(documents, toJSON(fields))
	}
	return strings.Join(documents, "\n---\n")
}

func backendName(route object) string { return strings.ToLower(route.Kind) + "-" + route.Metadata.Name }

// routeOf returns the id of the route that an Envoy route was made from, or "" for one of Istio's own.
func routeOf(route *routev3.Route) string {
	service := cmp.Or(strings.TrimPrefix(route.GetRoute().GetCluster(), "outbound|80||"), route.GetRedirect().GetHostRedirect())
	if !strings.HasPrefix(service, "httproute-") && !strings.HasPrefix(service, "grpcroute-") {
		return ""
	}
	kind, rest, _ := strings.Cut(service, "-")
	name, namespace, _ := strings.Cut(strings.TrimSuffix(rest, ".svc.cluster.local"), ".")
	return strings.ToUpper(strings.TrimSuffix(kind, "route")) + "Route " + namespace + "/" + name
}

// validateAll is Envoy's own validation. That stops at a typed config, so this goes on into each.
func validateAll(message proto.Message) (validated int, err error) {
	err = protorange.Range(message.ProtoReflect(), func(values protopath.Values) error {
		last := values.Index(-1)
		inner, isMessage := last.Value.Interface().(protoreflect.Message)
		if !isMessage {
			return nil
		}
		if packed, isPacked := inner.Interface().(*anypb.Any); isPacked && strings.Contains(packed.TypeUrl, "/envoy.") {
			_, err := packed.UnmarshalNew() // Range would pass over what it cannot unpack
			return err
		}
		own, hasRules := inner.Interface().(interface{ ValidateAll() error })
		if kind := last.Step.Kind(); !hasRules || kind != protopath.RootStep && kind != protopath.AnyExpandStep {
			return nil
		}
		validated++
		return own.ValidateAll()
	})
	return validated, err
}
