package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const (
	holderNames = 8
	holderHosts = 150
	// listenerHosts is how many of those have a listener, from which a route may inherit them.
	listenerHosts = 60
	routeNames    = 20
)

var (
	holderKinds = []string{"HTTPProxy", "HTTPProxy", "Ingress", "HTTPRoute", "HTTPRoute", "ListenerSet"}
	teams       = []string{"default", "team-b", "team-c"}
)

func hostNumbered(n int) string { return fmt.Sprintf("host-%d.example.com", n) }

// contourGateway returns the manifest of the Gateway that the holders name. Each listener is named after its host.
func contourGateway() string {
	var listeners []string
	for n := range listenerHosts {
		listeners = append(listeners,
			fmt.Sprintf("{name: %[1]s, hostname: %[1]s, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}",
				hostNumbered(n)))
	}
	return "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: contour, namespace: default}, " +
		"spec: {gatewayClassName: contour, listeners: [" + strings.Join(listeners, ", ") + "]}}\n"
}

// writeHolder sends two writes at once that want the same host, each for any kind in any namespace, or
// deletes such an object. A route inherits the host if it can, and any other kind but HTTPProxy wants a second host too.
func (s *soak) writeHolder(ctx context.Context, random *rand.Rand) {
	n := random.IntN(holderHosts)
	var objects [2]*unstructured.Unstructured
	for i := range objects {
		kind, team := holderKinds[random.IntN(len(holderKinds))], teams[random.IntN(len(teams))]
		if kind == "ListenerSet" && team == "default" { // the Gateway's own listeners hold nothing
			team = teams[1]
		}
		second := (n + 1 + random.IntN(holderHosts-1)) % holderHosts
		objects[i] = cluster.Holder(kind, team, fmt.Sprint("site-", random.IntN(holderNames)), hostNumbered(n), hostNumbered(second))
		if kind == "HTTPRoute" && n < listenerHosts {
			parent := map[string]any{"namespace": "default", "name": "contour", "sectionName": hostNumbered(n)}
			objects[i].Object["spec"] = map[string]any{"parentRefs": []any{parent}}
		}
	}
	if random.IntN(3) == 0 {
		s.count(cluster.ResourceOf(s.Dynamic, objects[0]).Delete(ctx, objects[0].GetName(), metav1.DeleteOptions{}))
		return
	}
	cluster.Parallel(2, 2, func(i int) { s.count(s.Apply(ctx, objects[i])) })
}

func (s *soak) count(err error) {
	switch {
	case err == nil:
		s.stored.Add(1)
	case strings.Contains(err.Error(), "choose another host"):
		s.refused.Add(1)
	case !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err):
		s.failed.Add(1)
	}
}

// writeAuth changes or deletes a route, a policy or a generated object.
func (s *soak) writeAuth(ctx context.Context, random *rand.Rand) {
	name := fmt.Sprint("app-", random.IntN(routeNames))
	route, policy := cluster.Route(name, fmt.Sprintf("%s-%d.example.org", name, random.IntN(3))), cluster.Policy(name)
	var err error
	switch random.IntN(8) {
	case 0, 1, 2:
		err = s.ApplyYAML(ctx, route)
	case 3, 4:
		err = s.ApplyYAML(ctx, policy)
	case 5:
		err = s.deleteOne(ctx, random, routeResource)
	case 6:
		err = s.deleteOne(ctx, random, policyResource)
	default:
		err = s.deleteOne(ctx, random,
			[]schema.GroupVersionResource{cluster.AuthConfigResource(), cluster.AuthorizationPolicyResource()}[random.IntN(2)])
	}
	if err == nil {
		s.authWrites.Add(1)
	}
}

var (
	routeResource  = schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "httproutes"}
	policyResource = schema.GroupVersionResource{Group: "hostwarden.io", Version: "v1alpha1", Resource: "authpolicies"}
)

func (s *soak) deleteOne(ctx context.Context, random *rand.Rand, resource schema.GroupVersionResource) error {
	client := s.Dynamic.Resource(resource).Namespace("default")
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	list.Items = slices.DeleteFunc(list.Items, func(o unstructured.Unstructured) bool { return o.GetName() == sentinel })
	if len(list.Items) == 0 {
		return fmt.Errorf("no %s", resource.Resource)
	}
	return client.Delete(ctx, list.Items[random.IntN(len(list.Items))].GetName(), metav1.DeleteOptions{})
}
