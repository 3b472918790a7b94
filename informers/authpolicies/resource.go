package authpolicies

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/internal/notfound"
)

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

// resource is one kind of object, live and cached.
type resource[T any] struct {
	client client[T]
	lister lister[T]

	// mu guards recent, which has what we have written and the cache may not show yet. client-go's MutationCache cannot
	// hide an object that we have deleted, and forgets by size and age rather than once the cache has caught up.
	mu     sync.Mutex
	recent map[types.NamespacedName]entry[T]
}

// entry is a version of an object, or with deleted its last one.
type entry[T any] struct {
	obj     *T
	deleted bool
	at      time.Time
}

func metaOf[T any](obj *T) metav1.Object {
	return any(obj).(metav1.ObjectMetaAccessor).GetObjectMeta() // informers.NewResource allows no other T
}

// nameOf is for the kinds that embed index.Meta. It runs for every object in every plan, where metaOf would allocate.
func nameOf[T any](obj *T) types.NamespacedName {
	return any(obj).(interface{ NamespacedName() types.NamespacedName }).NamespacedName()
}

// list returns the cached objects, and in their place what is more recent.
func (r *resource[T]) list() []*T {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Entries go first, so that the cache is read at a version that has what they had.
	maps.DeleteFunc(r.recent, func(_ types.NamespacedName, e entry[T]) bool { return r.caughtUp(e) || time.Since(e.at) > recentTTL })
	objects := r.lister.List()
	if len(r.recent) == 0 {
		return objects
	}
	objects = slices.DeleteFunc(objects, func(obj *T) bool { return r.recent[nameOf(obj)].obj != nil })
	for _, e := range r.recent {
		if !e.deleted {
			objects = append(objects, e.obj)
		}
	}
	return objects
}

func (r *resource[T]) caughtUp(e entry[T]) bool {
	meta := metaOf(e.obj)
	if order, err := resourceversion.CompareResourceVersion(r.lister.Version(), meta.GetResourceVersion()); err != nil || order < 0 {
		return false
	}
	cached := r.lister.Get(meta.GetNamespace(), meta.GetName())
	return !e.deleted || cached == nil || metaOf(cached).GetUID() != meta.GetUID()
}

// remember notes an object as the API server has just given it, or with deleted that it has gone.
func (r *resource[T]) remember(obj *T, deleted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent = map[types.NamespacedName]entry[T]{}
	}
	r.recent[nameOf(obj)] = entry[T]{obj, deleted, time.Now()}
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

// refresh reads an object live, and remembers what it finds in place of the one that we knew, which may be nil.
func (r *resource[T]) refresh(ctx context.Context, name types.NamespacedName, known *T) error {
	obj, err := r.read(ctx, name)
	if obj != nil {
		r.remember(obj, false)
	} else if err == nil && known != nil {
		r.remember(known, true)
	}
	return err
}

// catchUp lists the objects live, and remembers how they differ from the cache.
func (r *resource[T]) catchUp(ctx context.Context) error {
	unseen := map[types.NamespacedName]*T{}
	for _, obj := range r.list() {
		unseen[nameOf(obj)] = obj
	}
	_, err := r.client.Each(ctx, informers.Selection{}, func(obj *T) {
		if known := unseen[nameOf(obj)]; known == nil || metaOf(known).GetResourceVersion() != metaOf(obj).GetResourceVersion() {
			r.remember(obj, false)
		}
		delete(unseen, nameOf(obj))
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", r.client, err)
	}
	for _, gone := range unseen {
		r.remember(gone, true)
	}
	return nil
}

// put creates an object that has no resourceVersion, and else updates it on that condition.
func (r *resource[T]) put(ctx context.Context, obj *T) (*T, error) {
	write := r.client.Update
	if metaOf(obj).GetResourceVersion() == "" {
		write = r.client.Create
	}
	stored, err := write(ctx, obj, informers.WriteOptions{Strict: true})
	if err == nil {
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
		return r.refresh(ctx, name, obj)
	}
	r.remember(obj, true)
	return nil
}

// lostRace reports whether someone else has written an object since we read it, so that reading again will do.
func lostRace(err error, name string) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || notfound.Object(err, name)
}
