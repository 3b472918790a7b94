package hostcache

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// removedAfter is how long an API must be missing before its objects count as gone. An API server that
// does not serve a CRD yet answers in the same way as one that never will again.
const removedAfter = 30 * time.Second

const hostIndex = "host"

// Informer is an informers.Informer of any type.
type Informer interface {
	Run(context.Context)
	Resource() string
	Err() error
	Await(context.Context) error
	Len() int
	Version() string
	Epoch() uint64
	SameHistory() bool
	Relist()
	Unreadable() []string
}

// kindCache is one kind, cached and live, with its slim type hidden.
type kindCache struct {
	Informer
	kind hosts.Kind
	// optional says that the job goes on without the permission to read the kind.
	optional bool

	get      func(namespace, name string) *hosts.Object
	find     func(value string) []*hosts.Object
	list     func() []*hosts.Object
	onChange func(handle func(before, after *hosts.Object))
	lookup   func(ctx context.Context, namespace, name string) (*hosts.Object, error)
	// eachVersion and currentVersion read only metadata.
	eachVersion    func(ctx context.Context, visit func(version string)) error
	currentVersion func(ctx context.Context) (string, error)

	// missingSince is nil while the API is served.
	missingSince atomic.Pointer[time.Time]
}

func (c *Caches) watchKind(kind hosts.Kind) *kindCache {
	switch d := kind.Describe(); {
	case d.FromRoute != nil:
		return newKindCache(c, kind, informers.NewResource[index.Route](c.client, d.Resource), d.FromRoute)
	case d.FromGateway != nil:
		api := informers.NewResource[index.Gateway](c.client, d.Resource).BuiltBy(d.ReadListeners)
		k := newKindCache(c, kind, api, d.FromGateway)
		c.listeners[kind] = informers.Shared(api, nil)
		return k
	default:
		build := c.rules.Builder(kind)
		api := informers.NewResource[hosts.Object](c.client, d.Resource).BuiltBy(func(decode func(wire any) error) (*hosts.Object, error) {
			o, err := build(decode)
			if err != nil {
				return nil, err
			}
			return c.rules.ForCache(o), nil
		})
		return newKindCache(c, kind, api, func(o *hosts.Object) *hosts.Object { return o })
	}
}

func newKindCache[T any](c *Caches, kind hosts.Kind, api informers.Resource[T], convert func(*T) *hosts.Object) *kindCache {
	api = api.OrVersions(kind.Describe().OlderVersions...)
	object := func(obj *T) *hosts.Object {
		if obj == nil {
			return nil
		}
		return convert(obj)
	}
	objects := func(all []*T) []*hosts.Object {
		converted := make([]*hosts.Object, len(all))
		for i, obj := range all {
			converted[i] = convert(obj)
		}
		return converted
	}
	informer := informers.Shared(api, informers.Indexes[T]{hostIndex: func(obj *T) []string { return c.indexValues(convert(obj)) }})
	api = informer.API() // it knows which version is served
	return &kindCache{
		Informer: informer, kind: kind, optional: !c.rules.Requires(kind),
		get:  func(namespace, name string) *hosts.Object { return object(informer.Get(namespace, name)) },
		find: func(value string) []*hosts.Object { return objects(informer.ByIndex(hostIndex, value)) },
		list: func() []*hosts.Object { return objects(informer.List()) },
		onChange: func(handle func(before, after *hosts.Object)) {
			informer.OnChange(func(before, after *T) { handle(object(before), object(after)) })
		},
		lookup: func(ctx context.Context, namespace, name string) (*hosts.Object, error) {
			obj, err := api.Lookup(ctx, namespace, name)
			return object(obj), err
		},
		eachVersion: func(ctx context.Context, visit func(string)) error {
			_, err := api.MetadataOnly().Each(ctx, informers.Selection{}, func(obj *T) { visit(convert(obj).ResourceVersion) })
			return err
		},
		currentVersion: func(ctx context.Context) (string, error) { return api.CurrentVersion(ctx, informers.Selection{}) },
	}
}

func (k *kindCache) isDoneWithout(err error) bool {
	return k.optional && informers.IsMissingPermission(err)
}

// missing reports whether the kind cannot be had, and removed whether that has lasted.
func (k *kindCache) missing() (missing, removed bool) {
	if err := k.Err(); !errors.Is(err, informers.ErrNotInstalled) && !k.isDoneWithout(err) {
		k.missingSince.Store(nil)
		return false, false
	}
	since := k.missingSince.Load()
	if since == nil {
		k.missingSince.Store(new(time.Now()))
	}
	return true, since != nil && time.Since(*since) > removedAfter
}

func (k *kindCache) removed() bool {
	_, removed := k.missing()
	return removed
}

// empty reports whether the kind counts as having no object.
func (k *kindCache) empty() bool {
	missing, removed := k.missing()
	return removed || missing && k.Version() == ""
}

// idle reports whether the kind is not waited for. A cache that has lost only its API is like one that lags: what
// it lacks has a claim in the ledger, or lies beyond its floor.
func (k *kindCache) idle() bool {
	missing, _ := k.missing()
	return missing && (k.empty() || k.SameHistory())
}
