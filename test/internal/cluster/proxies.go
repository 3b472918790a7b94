package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// Proxy returns an HTTPProxy with one route. An empty class or host is left out.
func Proxy(namespace, name, class, host string) *unstructured.Unstructured {
	spec := map[string]any{"routes": []any{map[string]any{
		"conditions": []any{map[string]any{"prefix": "/"}},
		"services":   []any{map[string]any{"name": "web", "port": int64(80)}},
	}}}
	if class != "" {
		spec["ingressClassName"] = class
	}
	if host != "" {
		spec["virtualhost"] = map[string]any{"fqdn": host}
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "projectcontour.io/v1", "kind": "HTTPProxy",
		"metadata": map[string]any{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

// Proxies returns the administrator's client for the HTTPProxies of a namespace, or with "" of all.
func (c *Cluster) Proxies(namespace string) dynamic.ResourceInterface {
	return c.Dynamic.Resource(hosts.HTTPProxy.Resource()).Namespace(namespace)
}

// CreateProxy creates an HTTPProxy as the administrator.
func (c *Cluster) CreateProxy(ctx context.Context, proxy *unstructured.Unstructured) error {
	_, err := c.Proxies(proxy.GetNamespace()).Create(ctx, proxy, metav1.CreateOptions{})
	return err
}

// Holders maps "class/host" to the names of the stored HTTPProxies that have it.
type Holders map[string][]string

// Holders reads who holds what in a namespace, or with "" in all, using none of hostwarden's code.
func (c *Cluster) Holders(ctx context.Context, namespace string) (Holders, error) {
	list, err := c.Proxies(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	holders := Holders{}
	for _, proxy := range list.Items {
		class, _, _ := unstructured.NestedString(proxy.Object, "spec", "ingressClassName")
		if host, _, _ := unstructured.NestedString(proxy.Object, "spec", "virtualhost", "fqdn"); host != "" {
			holders[class+"/"+host] = append(holders[class+"/"+host], proxy.GetName())
		}
	}
	return holders, nil
}

// Duplicates describes each key that has several holders.
func (h Holders) Duplicates() []string {
	var duplicates []string
	for _, key := range slices.Sorted(maps.Keys(h)) {
		if len(h[key]) > 1 {
			duplicates = append(duplicates, key+": "+strings.Join(h[key], ", "))
		}
	}
	return duplicates
}

// Parallel calls do with 0 to count-1, in that order, from a number of clients at once.
func Parallel(clients, count int, do func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range clients {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	wg.Wait()
}
