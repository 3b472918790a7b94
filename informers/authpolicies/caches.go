// Package authpolicies owns the auth job's access to the cluster: its caches, the live reads that
// confirm them, the dry run of a scheme, and the reconciler that writes what package plan says.
package authpolicies

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Cache is an informer of any type.
type Cache interface {
	Run(context.Context)
	Resource() string
	Err() error
	Len() int
	Await(context.Context) error
	WaitSynced(context.Context) bool
}

// The indexes, by which a review finds the few objects that it needs. The reconciler reads them all.
const (
	byNamespace = "auth-namespace"
	byTarget    = "auth-target"
	byRuleName  = "auth-rule-name"
	byParent    = "auth-parent"
	byForeign   = "auth-foreign"
)

// caches holds the informers of the auth job. It does without GRPCRoutes, ListenerSets, GatewayClasses, Services,
// EnvoyFilters and the CRD while their API or the permission for it is missing.
type caches struct {
	policies *resource[index.AuthPolicy]
	// routes and parents are by kind.
	routes     map[string]*resource[index.Route]
	parents    map[string]*resource[index.Gateway]
	namespaces *resource[index.Namespace]
	classes    *resource[index.GatewayClass]
	services   *resource[index.Service]
	// generated holds foreign objects as well, which may have one of our names.
	generated map[generated.Kind]*resource[generated.Object]
	// definitions has the CRD of the policies alone.
	definitions *resource[generated.Definition]

	required, optional []Cache
}

func watch[T any](list *[]Cache, api informers.Resource[T], indexes informers.Indexes[T]) *resource[T] {
	informer := informers.Shared(api, indexes)
	*list = append(*list, informer)
	return &resource[T]{client: api, lister: informer}
}

func definitionName() string { return index.AuthPolicyResource().GroupResource().String() }

func newCaches(client *informers.Client) *caches {
	c := &caches{}
	c.policies = watch(&c.required, informers.NewResource[index.AuthPolicy](client, index.AuthPolicyResource()), informers.Indexes[index.AuthPolicy]{
		byNamespace: func(p *index.AuthPolicy) []string { return []string{p.Namespace} },
		byTarget:    func(p *index.AuthPolicy) []string { return lists.Map(auth.Targets(p), routing.Ref.String) },
	})
	routes := informers.Indexes[index.Route]{byRuleName: ownRuleNames}
	c.routes = map[string]*resource[index.Route]{
		index.RouteKind:     watch(&c.required, informers.NewResource[index.Route](client, index.RouteResource()), routes),
		index.GRPCRouteKind: watch(&c.optional, informers.NewResource[index.Route](client, index.GRPCRouteResource()), routes),
	}
	sets := informers.Indexes[index.Gateway]{byParent: func(set *index.Gateway) []string { return []string{set.Parent.String()} }}
	c.parents = map[string]*resource[index.Gateway]{
		index.GatewayKind:     watch(&c.required, informers.NewResource[index.Gateway](client, index.GatewayResource()), nil),
		index.ListenerSetKind: watch(&c.optional, informers.NewResource[index.Gateway](client, index.ListenerSetResource()), sets),
	}
	c.namespaces = watch(&c.required, informers.NewResource[index.Namespace](client, index.NamespaceResource()).MetadataOnly(), nil)
	c.classes = watch(&c.optional, informers.NewResource[index.GatewayClass](client, index.GatewayClassResource()), nil)
	c.services = watch(&c.optional, informers.NewResource[index.Service](client, index.ServiceResource()), nil)
	api := func(kind generated.Kind) informers.Resource[generated.Object] {
		return informers.NewResource[generated.Object](client, kind.Resource())
	}
	c.generated = map[generated.Kind]*resource[generated.Object]{
		generated.Config: watch(&c.required, api(generated.Config), nil),
		generated.Check:  watch(&c.required, api(generated.Check), informers.Indexes[generated.Object]{byForeign: foreignMark}),
		generated.Filter: watch(&c.optional, api(generated.Filter), nil),
	}
	definitions := informers.NewResource[generated.Definition](client, generated.DefinitionResource()).MetadataOnly()
	definition := informers.NewInformer(definitions, informers.Named("", definitionName()), nil)
	c.definitions, c.optional = &resource[generated.Definition]{client: definitions, lister: definition}, append(c.optional, definition)
	return c
}

func ownRuleNames(route *index.Route) []string {
	return lists.Set(lists.Where(route.RuleNames, func(name string) bool { return name != "" }))
}

func foreignMark(o *generated.Object) []string {
	if o.Foreign == nil {
		return nil
	}
	return []string{byForeign}
}

func (c *caches) listRoutes() (all []*index.Route) {
	for _, routes := range c.routes {
		all = append(all, routes.list()...)
	}
	return all
}

func (c *caches) listGenerated() (all []*generated.Object) {
	for _, objects := range c.generated {
		all = append(all, objects.list()...)
	}
	return all
}

// objects returns some routes and policies with all else that is cached, but for the facts that come from the stored objects.
func (c *caches) objects(routes []*index.Route, policies []*index.AuthPolicy) auth.Objects {
	o := auth.NewObjects()
	each(policies, o.PutPolicy)
	each(routes, o.PutRoute)
	for _, parents := range c.parents {
		each(parents.list(), o.PutParent)
	}
	each(c.namespaces.list(), o.PutNamespace)
	each(c.classes.list(), o.PutClass)
	each(c.services.list(), o.PutService)
	return o
}

func (c *caches) stored(objects []*generated.Object) *plan.Stored {
	s := plan.NewStored()
	each(objects, s.Put)
	s.Definition, s.NoFilters = c.definitions.lister.Get("", definitionName()), c.generated[generated.Filter].lister.Err()
	return s
}

// each passes over nil.
func each[T any](objects []*T, visit func(*T)) {
	for _, obj := range objects {
		if obj != nil {
			visit(obj)
		}
	}
}

// err is nil once every cache is warm, or optional and not to be had.
func (c *caches) err() error {
	for i, cache := range slices.Concat(c.required, c.optional) {
		err := cache.Err()
		unavailable := errors.Is(err, informers.ErrNotInstalled) || informers.IsMissingPermission(err)
		if err != nil && (i < len(c.required) || !unavailable) {
			return err
		}
	}
	return nil
}

func (c *caches) waitWarm(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return c.err() == nil, nil }) == nil
}

// await is err for a review, which waits a moment.
func (c *caches) await(ctx context.Context) error {
	for _, cache := range c.required {
		if err := cache.Await(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	c.waitWarm(ctx)
	return c.err()
}
