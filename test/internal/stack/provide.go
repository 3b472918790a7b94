package stack

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/textproto"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// manifest has the fields, of any kind, that lead to what an object takes for granted.
type manifest struct {
	Spec struct {
		GatewayClassName string
		ParentRef        reference
		ParentRefs       []reference
		Listeners        []struct{ Port int }
		// An AuthPolicy has a scheme, and an AuthConfig is one.
		AuthScheme scheme
		scheme
		Rules []struct {
			BackendRefs []reference
			Filters     []struct {
				RequestMirror struct{ BackendRef reference }
			}
			HTTP struct {
				Paths []struct{ Backend struct{ Service reference } }
			}
		}
		Routes []struct{ Services []reference }
		HTTP   []struct {
			Route []struct{ Destination struct{ Host string } }
		}
	}
	Status struct {
		Conditions []condition
		Parents    []struct{ Conditions []condition }
	}
}

type reference struct{ Kind, Namespace, Name string }

func (r reference) from(obj *unstructured.Unstructured) string {
	return cmp.Or(r.Namespace, obj.GetNamespace()) + "/" + r.Name
}

type scheme struct {
	Authentication map[string]struct {
		APIKey struct {
			Selector struct{ MatchLabels map[string]string }
		}
	}
}

// read leaves empty a field that has another type in the object's kind.
func read(obj *unstructured.Unstructured) (m manifest) {
	text, _ := obj.MarshalJSON()
	_ = json.Unmarshal(text, &m)
	return m
}

// Backends returns the Services, as namespace/name, to which an object of any kind sends requests.
func Backends(obj *unstructured.Unstructured) (names []string) {
	var refs []reference
	spec := read(obj).Spec
	for _, rule := range spec.Rules {
		refs = append(refs, rule.BackendRefs...)
		for _, filter := range rule.Filters {
			refs = append(refs, filter.RequestMirror.BackendRef)
		}
		for _, path := range rule.HTTP.Paths {
			refs = append(refs, path.Backend.Service)
		}
	}
	for _, route := range spec.Routes {
		refs = append(refs, route.Services...)
	}
	for _, http := range spec.HTTP {
		for _, route := range http.Route {
			name, _, _ := strings.Cut(route.Destination.Host, ".")
			refs = append(refs, reference{Name: name})
		}
	}
	for _, ref := range refs {
		if ref.Name != "" && cmp.Or(ref.Kind, "Service") == "Service" {
			names = append(names, ref.from(obj))
		}
	}
	return names
}

// Provide makes what some manifests take for granted:
//   - each namespace, with the TLS Secrets "tls" and "wildcard";
//   - a backend on port 80 of each Service that they route to;
//   - for each apiKey selector a Secret, whose API key is the value of the selector's own label;
//   - for each Gateway of Istio's its account, and its Service unless the manifests have that.
func (s *Stack) Provide(ctx context.Context, objects []*unstructured.Unstructured) error {
	var errs []error
	for _, obj := range objects {
		if obj.GetNamespace() == "" {
			continue
		}
		errs = append(errs, s.provideNamespace(ctx, obj.GetNamespace()))
		for _, backend := range Backends(obj) {
			errs = append(errs, s.ProvideBackend(ctx, backend))
		}
		spec := read(obj).Spec
		for _, each := range []scheme{spec.AuthScheme, spec.scheme} {
			for _, authentication := range each.Authentication {
				errs = append(errs, s.provideKey(ctx, obj.GetNamespace(), authentication.APIKey.Selector.MatchLabels))
			}
		}
		if spec.GatewayClassName == "istio" {
			errs = append(errs, s.provideGateway(ctx, obj, objects))
		}
	}
	return errors.Join(errs...)
}

// once reports whether this is the first call for an ID.
func (s *Stack) once(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.provided[id]
	s.provided[id] = true
	return first
}

func (s *Stack) applyf(ctx context.Context, format string, args ...any) error {
	return s.ApplyYAML(ctx, "---\n"+fmt.Sprintf(format, args...))
}

func (s *Stack) provideNamespace(ctx context.Context, name string) error {
	if !s.once("Namespace " + name) {
		return nil
	}
	crt, key, err := cluster.SelfSigned("corp.example")
	err = errors.Join(err, s.applyf(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name))
	for _, secret := range []string{"tls", "wildcard"} {
		err = errors.Join(err, s.applyf(ctx, `{apiVersion: v1, kind: Secret, type: kubernetes.io/tls,
			metadata: {name: %s, namespace: %s}, stringData: {tls.crt: %q, tls.key: %q}}`, secret, name, crt, key))
	}
	return err
}

func (s *Stack) provideKey(ctx context.Context, namespace string, labels map[string]string) error {
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(label, "authorino.") {
			continue
		}
		if !s.once(fmt.Sprint("Secret ", namespace, labels)) {
			return nil
		}
		text, err := json.Marshal(labels)
		return errors.Join(err, s.applyf(ctx, `{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s, labels: %s},
			stringData: {api_key: %[1]s}}`, labels[label], namespace, text))
	}
	return nil
}

// provideGateway does what Istio's deployment controller would. Istio drops a listener whose port the Service lacks.
func (s *Stack) provideGateway(ctx context.Context, gateway *unstructured.Unstructured, objects []*unstructured.Unstructured) error {
	name := gateway.GetName() + "-istio"
	if s.once("ServiceAccount " + nameOf(gateway)) {
		err := s.applyf(ctx, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: %s}}", name, gateway.GetNamespace())
		if err != nil {
			return err
		}
	}
	var ports []string
	for _, obj := range objects {
		if ID(obj) == "Service "+nameOf(gateway)+"-istio" {
			return s.mapPorts(obj)
		}
		if spec := read(obj).Spec; ID(obj) == ID(gateway) || spec.ParentRef.from(obj) == nameOf(gateway) {
			for _, listener := range spec.Listeners {
				ports = append(ports, fmt.Sprintf("{name: port-%d, port: %[1]d}", listener.Port))
			}
		}
	}
	slices.Sort(ports)
	service, err := cluster.Parse(fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: %s},
 spec: {selector: {gateway.networking.k8s.io/gateway-name: %s}, ports: [%s]}}`,
		name, gateway.GetNamespace(), gateway.GetName(), strings.Join(slices.Compact(ports), ", ")))
	if err != nil {
		return err
	}
	return s.Write(ctx, service[0])
}

func (s *Stack) mapPorts(obj *unstructured.Unstructured) error {
	service, err := cluster.Convert[corev1.Service](obj)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, port := range service.Spec.Ports {
		s.ports[int(port.Port)] = port.TargetPort.IntValue()
	}
	return nil
}

// The headers in which a backend says who it is, and what it was asked for.
const (
	backendHeader = "Backend"
	hostHeader    = "Backend-Host"
	pathHeader    = "Backend-Path"
)

// ProvideBackend starts a backend behind port 80 of a Service, given as namespace/name.
func (s *Stack) ProvideBackend(ctx context.Context, service string) error {
	if !s.once("Service " + service) {
		return nil
	}
	listener, err := net.Listen("tcp", podAddress+":0")
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.backends = append(s.backends, listener)
	s.mu.Unlock()
	go serve(listener, service)
	namespace, name, _ := strings.Cut(service, "/")
	return s.provideService(ctx, namespace, name, "http", 80, listener.Addr().(*net.TCPAddr).Port)
}

// serve answers every request with 200. An http.Server would refuse the odd ones that the tests are about.
func serve(listener net.Listener, name string) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = connection.Close() }()
			reader := textproto.NewReader(bufio.NewReader(connection))
			for {
				line, lineErr := reader.ReadLine()
				head, headErr := reader.ReadMIMEHeader() // no test sends a body
				fields := strings.Fields(line)
				if lineErr != nil || headErr != nil || len(fields) != 3 {
					return
				}
				_, _ = fmt.Fprintf(connection, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n%s: %s\r\n%s: %s\r\n%s: %s\r\n\r\n",
					backendHeader, name, hostHeader, head.Get("Host"), pathHeader, fields[1])
			}
		}()
	}
}

func (s *Stack) provideService(ctx context.Context, namespace, name, protocol string, port, target int) error {
	return errors.Join(s.provideNamespace(ctx, namespace), s.applyf(ctx, `
{apiVersion: v1, kind: Service, metadata: {name: %[1]s, namespace: %[2]s}, spec: {ports: [{name: %[3]s, port: %[4]d}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice,
 metadata: {name: %[1]s, namespace: %[2]s, labels: {kubernetes.io/service-name: %[1]s}},
 addressType: IPv4, endpoints: [{addresses: [%[6]s], conditions: {ready: true}}], ports: [{name: %[3]s, port: %[5]d}]}`,
		name, namespace, protocol, port, target, podAddress))
}
