package authpolicies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/internal/notfound"
	"github.com/hostwarden/hostwarden/internal/store"
)

// byKey is the one index of each cache.
const byKey = "key"

// recentTTL ends what a cache never catches up with, as when etcd is restored meanwhile.
const recentTTL = 5 * time.Minute

// client is an informers.Resource.
type client[T any] interface {
	fmt.Stringer
	Get(ctx context.Context, namespace, name string) (*T, error)
	Create(ctx context.Context, obj *T, opts informers.WriteOptions) (*T, error)
	Update(ctx context.Context, obj *T, opts informers.WriteOptions) (*T, error)
	Delete(ctx context.Context, obj *T) error
	Each(ctx context.Context, sel informers.Selection, visit func(*T)) (version string, err error)
}

// lister is an informers.Informer.
type lister[T any] interface {
	Get(namespace, name string) *T
	ByIndex(name, value string) []*T
	List() []*T
	Version() string
	Err() error
	OnChange(handle func(before, after *T))
}

// resource is one kind of object, live and cached. As a store.Reader it shows the cache, and in its
// place what we have written or read more recently. A nil resource has no objects.
//
// client-go's MutationCache cannot hide an object that we have deleted, and forgets by size and age
// rather than once the cache has caught up.
type resource[T any] struct {
	client client[T]
	lister lister[T]
	keys   func(*T) []string

	// mu guards the rest. recent has the objects of those entries that are not deletions.
	mu      sync.Mutex
	entries map[types.NamespacedName]entry
	recent  store.Table[T]
}

// entry is a version of an object that the cache may not show yet, or with deleted its last one.
type entry struct {
	uid     types.UID
	version string
	deleted bool
	at      time.Time
}

func metaOf[T any](obj *T) metav1.Object {
	return any(obj).(metav1.ObjectMetaAccessor).GetObjectMeta() // informers.NewResource allows no other T
}

func nameOf[T any](obj *T) types.NamespacedName {
	meta := metaOf(obj)
	return types.NamespacedName{Namespace: meta.GetNamespace(), Name: meta.GetName()}
}

func atLeast(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order >= 0
}

// Get implements store.Reader.
func (r *resource[T]) Get(namespace, name string) *T {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if key := (types.NamespacedName{Namespace: namespace, Name: name}); r.ahead(key) {
		return r.recent.Get(namespace, name)
	}
	return r.lister.Get(namespace, name)
}

// Find implements store.Reader.
func (r *resource[T]) Find(key string) []*T {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.entries) == 0 {
		return r.lister.ByIndex(byKey, key)
	}
	// Entries go first, so that the cache is read at a version that has what they had.
	r.prune()
	cached := slices.DeleteFunc(r.lister.ByIndex(byKey, key), func(obj *T) bool {
		_, known := r.entries[nameOf(obj)]
		return known
	})
	return append(cached, r.recent.Find(key)...)
}

func (r *resource[T]) prune() {
	for name := range r.entries {
		r.ahead(name)
	}
}

// ahead reports whether there is an entry that the cache has yet to catch up with, and drops any other.
func (r *resource[T]) ahead(name types.NamespacedName) bool {
	e, known := r.entries[name]
	if !known {
		return false
	}
	caughtUp := atLeast(r.lister.Version(), e.version)
	if caughtUp && e.deleted {
		cached := r.lister.Get(name.Namespace, name.Name)
		caughtUp = cached == nil || metaOf(cached).GetUID() != e.uid
	}
	if caughtUp || time.Since(e.at) > recentTTL {
		delete(r.entries, name)
		r.recent.Remove(name)
		return false
	}
	return true
}

// remember notes an object as the API server has just given it, or with deleted that it has gone.
func (r *resource[T]) remember(obj *T, deleted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prune()
	name, meta := nameOf(obj), metaOf(obj)
	next := entry{meta.GetUID(), meta.GetResourceVersion(), deleted, time.Now()}
	last, known := r.entries[name]
	switch {
	case known && last.uid == next.uid && deleted:
		next.version = last.version
	case known && (atLeast(last.version, next.version) || last.uid == next.uid && last.deleted):
		return
	}
	if r.entries == nil {
		r.entries = map[types.NamespacedName]entry{}
	}
	r.entries[name] = next
	if deleted {
		r.recent.Remove(name)
	} else {
		r.recent.Put(name, obj, r.keys(obj))
	}
	r.ahead(name)
}

// read returns an object live, or nil if it does not exist.
func (r *resource[T]) read(ctx context.Context, name types.NamespacedName) (*T, error) {
	obj, err := r.client.Get(ctx, name.Namespace, name.Name)
	switch {
	case err == nil:
		return obj, nil
	case notfound.Object(err, name.Name), apierrors.IsNotFound(err) && errors.Is(r.lister.Err(), informers.ErrNotInstalled):
		return nil, nil
	}
	return nil, fmt.Errorf("reading %s %s: %w", r.client, name, err)
}

// refresh reads an object live, and remembers what it finds.
func (r *resource[T]) refresh(ctx context.Context, name types.NamespacedName) error {
	before := r.Get(name.Namespace, name.Name)
	obj, err := r.read(ctx, name)
	if obj != nil {
		r.remember(obj, false)
	} else if err == nil && before != nil {
		r.remember(before, true)
	}
	return err
}

// refreshAll refreshes the objects that have a key.
func (r *resource[T]) refreshAll(ctx context.Context, key string) error {
	objects := r.Find(key)
	slices.SortFunc(objects, func(a, b *T) int { return strings.Compare(nameOf(a).String(), nameOf(b).String()) })
	for _, obj := range objects {
		if err := r.refresh(ctx, nameOf(obj)); err != nil {
			return err
		}
	}
	return nil
}

// put creates an object that has no resourceVersion, and else updates it on that condition.
func (r *resource[T]) put(ctx context.Context, obj *T, dryRun bool) (*T, error) {
	write := r.client.Update
	if metaOf(obj).GetResourceVersion() == "" {
		write = r.client.Create
	}
	stored, err := write(ctx, obj, informers.WriteOptions{DryRun: dryRun, Strict: true})
	if err == nil && !dryRun {
		r.remember(stored, false)
	}
	return stored, err
}

// remove deletes an object. One with a finalizer stays, so it is read again.
func (r *resource[T]) remove(ctx context.Context, obj *T) error {
	name := nameOf(obj)
	switch err := r.client.Delete(ctx, obj); {
	case err != nil && !notfound.Object(err, name.Name):
		return err
	case len(metaOf(obj).GetFinalizers()) > 0:
		return r.refresh(ctx, name)
	}
	r.remember(obj, true)
	return nil
}

// outdated reports whether a write lost to someone else's, so that reading again will do.
func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
