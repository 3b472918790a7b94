// Package authpolicies owns the auth job's access to the cluster: its caches, the live reads that
// confirm them, the dry run of a scheme, and the reconciler that writes what package authgen plans.
package authpolicies

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

// byKey is the one index of each cache.
const byKey = "key"

// source is one resource, live and cached.
type source[T any] struct {
	api informers.Resource[T]
	*informers.Informer[T]
}

func newSource[T any](api informers.Resource[T], keys func(*T) []string) source[T] {
	indexes := informers.Indexes[T]{}
	if keys != nil {
		indexes[byKey] = keys
	}
	return source[T]{api, informers.NewInformer(api, informers.Selection{}, indexes)}
}

// Cache is an informer of any type.
type Cache interface {
	Run(context.Context)
	Resource() string
	Err() error
	Len() int
	Await(context.Context) error
	WaitSynced(context.Context) bool
}

// Caches holds the informers of the auth job.
type Caches struct {
	policies   source[index.AuthPolicy]
	routes     source[index.Route]
	gateways   source[index.Gateway]
	namespaces source[index.Namespace]
	// These two hold foreign objects as well, which may have one of our names or hosts.
	configs source[authgen.AuthConfig]
	senders source[authgen.AuthorizationPolicy]
}

// NewCaches returns caches that do nothing until each of All is run.
func NewCaches(client *informers.Client) *Caches {
	return &Caches{
		policies:   newSource(informers.NewResource[index.AuthPolicy](client, index.AuthPolicyResource()), authgen.PolicyKeys),
		routes:     newSource(informers.NewResource[index.Route](client, index.RouteResource()), authgen.RouteKeys),
		gateways:   newSource(informers.NewResource[index.Gateway](client, index.GatewayResource()), authgen.GatewayKeys),
		namespaces: newSource(informers.NewResource[index.Namespace](client, index.NamespaceResource()).MetadataOnly(), nil),
		configs:    newSource(informers.NewResource[authgen.AuthConfig](client, authgen.AuthConfigResource()), authgen.AuthConfigKeys),
		senders: newSource(informers.NewResource[authgen.AuthorizationPolicy](client, authgen.AuthorizationPolicyResource()),
			authgen.AuthorizationPolicyKeys),
	}
}

// All returns the informers.
func (c *Caches) All() []Cache {
	return []Cache{c.policies, c.routes, c.gateways, c.namespaces, c.configs, c.senders}
}

// Read calls use with a view that reads each object live, so that a policy can be applied right after
// its route, or right after its predecessor is deleted.
func (c *Caches) Read(ctx context.Context, use func(authgen.View)) error {
	for _, cache := range c.All() {
		if err := cache.Await(ctx); err != nil {
			return err
		}
	}
	view := c.live(ctx)
	use(view)
	return view.err
}

// Count returns how many policies give a reason for a condition.
func (c *Caches) Count(condition, reason string) int {
	return len(c.policies.ByIndex(byKey, authgen.ReasonKey(condition, reason)))
}

// cached is an authgen.View and an authgen.Stored that may lag.
type cached struct{ *Caches }

func (c cached) Policy(namespace, name string) *index.AuthPolicy {
	return c.policies.Get(namespace, name)
}
func (c cached) Route(namespace, name string) *index.Route { return c.routes.Get(namespace, name) }
func (c cached) Gateway(namespace, name string) *index.Gateway {
	return c.gateways.Get(namespace, name)
}
func (c cached) Namespace(name string) *index.Namespace       { return c.namespaces.Get("", name) }
func (c cached) Policies(key string) []*index.AuthPolicy      { return c.policies.ByIndex(byKey, key) }
func (c cached) Routes(key string) []*index.Route             { return c.routes.ByIndex(byKey, key) }
func (c cached) Gateways(key string) []*index.Gateway         { return c.gateways.ByIndex(byKey, key) }
func (c cached) AuthConfigs(key string) []*authgen.AuthConfig { return c.configs.ByIndex(byKey, key) }

func (c cached) AuthorizationPolicies(key string) []*authgen.AuthorizationPolicy {
	return c.senders.ByIndex(byKey, key)
}

func (c cached) AuthConfig(name types.NamespacedName) *authgen.AuthConfig {
	return c.configs.Get(name.Namespace, name.Name)
}

func (c cached) AuthorizationPolicy(name types.NamespacedName) *authgen.AuthorizationPolicy {
	return c.senders.Get(name.Namespace, name.Name)
}
