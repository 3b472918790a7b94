package hostcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// grantTimeout is how long a refusal waits for the caches to show a grant or a label that was applied
// just before the request.
const grantTimeout = 250 * time.Millisecond

// cluster implements hosts.Namespaces, and with the Caches hosts.Cluster.
type cluster struct {
	rules      hosts.Rules
	domains    domains.Rules
	warned     labels.Selector
	grants     *informers.Informer[domains.Grant]
	namespaces *informers.Informer[index.Namespace]
	// listeners has the informer of each kind that Listens.
	listeners map[hosts.Kind]*informers.Informer[index.Gateway]
}

func newCluster(client *informers.Client, config Config) *cluster {
	const byKey = "key"
	c := &cluster{rules: config.Rules, warned: config.Warned, listeners: map[hosts.Kind]*informers.Informer[index.Gateway]{}}
	c.namespaces = informers.Shared(informers.NewResource[index.Namespace](client, index.NamespaceResource()).MetadataOnly(), nil)
	c.grants = informers.Shared(informers.NewResource[domains.Grant](client, domains.Resource()),
		informers.Indexes[domains.Grant]{byKey: domains.Keys})
	c.domains = domains.Rules{Find: func(key string) []*domains.Grant { return c.grants.ByIndex(byKey, key) }}
	c.domains.DenyUngranted = config.DenyUngranted
	return c
}

func (c *cluster) informers() []Informer {
	all := []Informer{c.grants, c.namespaces}
	for _, kind := range slices.Sorted(maps.Keys(c.listeners)) {
		all = append(all, c.listeners[kind])
	}
	return all
}

// Rules returns the rules, with these caches as their Cluster.
func (c *cluster) Rules() hosts.Rules { return c.rules }

// OnRulesChange adds a handler for the changes that can make stored objects clash, or cease to.
func (c *cluster) OnRulesChange(handle func()) {
	c.grants.OnChange(func(_, _ *domains.Grant) { handle() })
	c.namespaces.OnChange(func(before, after *index.Namespace) {
		if after != nil && (before == nil || !maps.Equal(before.Labels, after.Labels)) {
			handle()
		}
	})
	for _, informer := range c.listeners {
		informer.OnChange(func(before, after *index.Gateway) {
			if before == nil || after == nil || before.Generation != after.Generation || before.UID != after.UID {
				handle()
			}
		})
	}
}

// Listeners implements hosts.Cluster.
func (c *cluster) Listeners(parent hosts.Parent) *index.Gateway {
	kind, namespace, name := parent.Split()
	if informer := c.listeners[hosts.Kind(kind)]; informer != nil {
		return informer.Get(namespace, name)
	}
	return nil
}

// ListenerHosts returns, with repeats, the hosts that routes may inherit.
func (c *cluster) ListenerHosts() (all []string) {
	for _, informer := range c.listeners {
		for _, g := range informer.List() {
			all = append(all, hosts.ListenerHosts(g)...)
		}
	}
	return all
}

// awaitListeners waits only for a cache that is filling. Without the API or the permission, no route inherits a host.
func (c *cluster) awaitListeners(ctx context.Context) error {
	for _, informer := range c.listeners {
		if err := awaitOptional(ctx, informer, informers.IsMissingPermission); err != nil {
			return err
		}
	}
	return nil
}

// awaitOptional is Await for an informer whose API need not be installed, and which may have one more excuse.
func awaitOptional(ctx context.Context, informer Informer, excused func(error) bool) error {
	if isUsable(informer.Err(), excused) {
		return nil
	}
	if err := informer.Await(ctx); !isUsable(err, excused) {
		return err
	}
	return nil
}

func isUsable(err error, excused func(error) bool) bool {
	return err == nil || errors.Is(err, informers.ErrNotInstalled) || excused(err)
}

// Namespace implements hosts.Cluster.
func (c *cluster) Namespace(name string) (ns *index.Namespace, known bool) {
	if ns := c.namespaces.Get("", name); ns != nil {
		return ns, true
	}
	return index.BareNamespace(name), false
}

// Grant implements hosts.Cluster. A namespace whose labels matter and are not known may hold a host, and shares none.
func (c *cluster) Grant(host, namespace string) (allowed, shared bool) {
	ns, known := c.Namespace(namespace)
	if !known && c.domains.NeedsLabels(host) {
		return true, false
	}
	d := c.domains.Check(host, ns)
	return d.Allowed, d.Shared
}

// readNamespace reads a namespace live if it is too new for the cache.
func (c *cluster) readNamespace(ctx context.Context, name string) (*index.Namespace, error) {
	if ns, known := c.Namespace(name); known {
		return ns, nil
	}
	ns, err := c.namespaces.API().Get(ctx, "", name)
	if err != nil {
		return nil, fmt.Errorf("reading the labels of namespace %q: %w", name, err)
	}
	return ns, nil
}

// Enforced implements hosts.Cluster.
func (c *cluster) Enforced(namespace string) bool {
	ns, known := c.Namespace(namespace)
	return !known || c.warned == nil || !c.warned.Matches(ns.Labels)
}

// WarnOnly implements hosts.Namespaces.
func (c *cluster) WarnOnly(ctx context.Context, namespace string) bool {
	if c.warned == nil {
		return false
	}
	ns, err := c.readNamespace(ctx, namespace)
	return err == nil && c.warned.Matches(ns.Labels)
}

// Protected implements hosts.Namespaces.
func (c *cluster) Protected(uses []domains.Use) []domains.Use {
	return c.domains.GrantedTo(uses, c.namespaces.List(), c.Enforced)
}

// Ungranted implements hosts.Namespaces. Without the CRD there are no grants. Without the permission
// those that were read before still count, unless their absence would refuse every host.
func (c *cluster) Ungranted(ctx context.Context, namespace string, uses []domains.Use) (refusal string, err error) {
	excused := func(err error) bool { return informers.IsMissingPermission(err) && !c.domains.DenyUngranted }
	if err := awaitOptional(ctx, c.grants, excused); err != nil {
		return "", err
	}
	_ = wait.PollUntilContextTimeout(ctx, grantTimeout/5, grantTimeout, true, func(context.Context) (bool, error) {
		refusal, err = c.firstRefusal(ctx, namespace, uses)
		return refusal == "", nil
	})
	return refusal, err
}

func (c *cluster) firstRefusal(ctx context.Context, namespace string, uses []domains.Use) (refusal string, err error) {
	ns := index.BareNamespace(namespace)
	if slices.ContainsFunc(uses, func(use domains.Use) bool { return c.domains.NeedsLabels(use.Host) }) {
		ns, err = c.readNamespace(ctx, namespace)
	}
	for i := 0; i < len(uses) && err == nil && refusal == ""; i++ {
		refusal, err = c.domains.Refusal(uses[i], ns), ctx.Err()
	}
	return refusal, err
}
