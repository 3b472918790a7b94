package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const (
	proxyNames = 60
	proxyHosts = 90
	routeNames = 20
)

// writeProxy sends two writes at once that want the same host, or deletes an HTTPProxy.
func (s *soak) writeProxy(ctx context.Context, random *rand.Rand) {
	proxies, host := s.Proxies("default"), fmt.Sprintf("host-%d.example.com", random.IntN(proxyHosts))
	names := []string{fmt.Sprint("proxy-", random.IntN(proxyNames)), fmt.Sprint("proxy-", random.IntN(proxyNames))}
	if random.IntN(3) == 0 {
		s.count(proxies.Delete(ctx, names[0], metav1.DeleteOptions{}))
		return
	}
	cluster.Parallel(2, 2, func(i int) {
		_, err := proxies.Patch(ctx, names[i], types.MergePatchType, fmt.Appendf(nil, `{"spec":{"virtualhost":{"fqdn":%q}}}`, host), metav1.PatchOptions{})
		if apierrors.IsNotFound(err) {
			err = s.CreateProxy(ctx, cluster.Proxy("default", names[i], "contour", host))
		}
		s.count(err)
	})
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
		err = s.deleteOne(ctx, random, []schema.GroupVersionResource{cluster.AuthConfigResource(), cluster.AuthorizationPolicyResource()}[random.IntN(2)])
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
	if len(list.Items) == 0 {
		return fmt.Errorf("no %s", resource.Resource)
	}
	return client.Delete(ctx, list.Items[random.IntN(len(list.Items))].GetName(), metav1.DeleteOptions{})
}
