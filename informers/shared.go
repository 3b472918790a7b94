package informers

import (
	"reflect"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
)

// sharedKey names one of a client's shared informers.
type sharedKey struct {
	resource string
	slim     reflect.Type
}

// Shared returns the client's one informer on all the objects of a resource, so that two jobs do not cache them
// twice. It adds the indexes whose names are new, and must be called before the informer runs.
func Shared[T any](resource Resource[T], indexes Indexes[T]) *Informer[T] {
	key := sharedKey{resource.String(), reflect.TypeFor[T]()}
	found, exists := resource.client.shared.Load(key)
	if !exists {
		informer := NewInformer(resource, Selection{}, indexes)
		resource.client.shared.Store(key, informer)
		return informer
	}
	informer := found.(*Informer[T])
	added := indexes.indexers()
	for name := range informer.shared.GetIndexer().GetIndexers() {
		delete(added, name)
	}
	utilruntime.Must(informer.shared.AddIndexers(added)) // only a stopped informer refuses
	return informer
}

func (indexes Indexes[T]) indexers() cache.Indexers {
	indexers := cache.Indexers{}
	for name, values := range indexes {
		indexers[name] = func(obj any) ([]string, error) { return values(unwrap[T](obj)), nil }
	}
	return indexers
}
