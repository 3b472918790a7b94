package informers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// syncPatience is how long a review waits for a cache that is about to be warm.
const syncPatience = 2 * time.Second

// Indexes maps the name of an index to the function that gives an object's values in it.
type Indexes[T any] map[string]func(*T) []string

// Informer is a shared informer with typed access to its indexer. What it returns is shared with
// the cache and must not be changed.
type Informer[T any] struct {
	listWatcher *listWatcher[T]
	shared      cache.SharedIndexInformer
	// handlers share one registration, since each would cost two goroutines a wake-up for every event.
	handlers     []func(before, after *T)
	registration cache.ResourceEventHandlerRegistration
}

// NewInformer returns an informer on the selected objects. It does nothing until Run.
func NewInformer[T any](resource Resource[T], sel Selection, indexes Indexes[T]) *Informer[T] {
	lw := &listWatcher[T]{resource: resource, sel: sel, retryNow: make(chan struct{}, 1)}
	shared := cache.NewSharedIndexInformerWithOptions(lw.forReflector(), entry[T]{}, cache.SharedIndexInformerOptions{
		Indexers:          indexes.indexers(),
		ObjectDescription: resource.String(),
	})
	lw.storeVersion = shared.GetIndexer().LastStoreSyncResourceVersion
	// The listWatcher has already reported whatever it could not get past.
	utilruntime.Must(shared.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) {
		lw.logger.V(4).Info("Listing again", "resource", resource, "reason", err)
	}))
	i := &Informer[T]{listWatcher: lw, shared: shared}
	var err error
	i.registration, err = shared.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { i.notify(nil, unwrap[T](obj)) },
		UpdateFunc: func(before, after any) { i.notify(unwrap[T](before), unwrap[T](after)) },
		DeleteFunc: func(obj any) { i.notify(unwrap[T](obj), nil) },
	})
	utilruntime.Must(err) // only a stopped informer refuses
	return i
}

// OnChange adds a handler, and must be called before Run. before is nil for a new object and after
// for a deleted one. The cache shows a change before its handlers hear of it.
func (i *Informer[T]) OnChange(handle func(before, after *T)) {
	i.handlers = append(i.handlers, handle)
}

func (i *Informer[T]) notify(before, after *T) {
	for _, handle := range i.handlers {
		handle(before, after)
	}
}

// Run fills the cache and keeps it current until ctx ends.
func (i *Informer[T]) Run(ctx context.Context) {
	i.listWatcher.logger = klog.FromContext(ctx)
	running := &i.listWatcher.resource.client.listWatchers
	running.Store(i.listWatcher, nil)
	defer running.Delete(i.listWatcher)
	var probe sync.WaitGroup
	defer probe.Wait()
	// Those that select by field are many, and their users confirm what they show by a live read.
	if i.listWatcher.sel.Fields == "" {
		probe.Go(func() { i.relistWhenStuck(ctx) })
	}
	// Level 2 is for denials and writes, and would otherwise be full of the reflector's remarks.
	i.shared.RunWithContext(klog.NewContext(ctx, i.listWatcher.logger.V(3)))
}

// API returns the watched resource, for live reads.
func (i *Informer[T]) API() Resource[T] { return i.listWatcher.resource }

// Resource returns the name of the watched resource.
func (i *Informer[T]) Resource() string { return i.listWatcher.resource.String() }

// Err is nil once the cache and its handlers have seen the first list. Otherwise it says what the
// informer waits for, and is an ErrNotInstalled when that is the API itself.
func (i *Informer[T]) Err() error {
	problem := i.listWatcher.problem()
	if blocksUse(problem) {
		return problem
	}
	switch {
	case i.registration.HasSynced():
		return nil // a broken connection only makes it lag, which every user must allow for
	case problem != nil:
		return fmt.Errorf("waiting for the first list of %s: %w", i.Resource(), problem)
	default:
		return fmt.Errorf("waiting for the first list of %s", i.Resource())
	}
}

// Await is Err for a review: a request for the resource suggests that its API has just appeared, so
// it makes the informer try again at once, and waits a moment for the result.
func (i *Informer[T]) Await(ctx context.Context) error {
	if i.Err() == nil {
		return nil
	}
	signal(i.listWatcher.retryNow)
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	i.WaitSynced(ctx)
	return i.Err()
}

// WaitSynced blocks until Err is nil, and returns false if ctx ends first.
func (i *Informer[T]) WaitSynced(ctx context.Context) bool {
	for pause := time.Millisecond; i.Err() != nil; pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}

// Get returns a cached object, or nil.
func (i *Informer[T]) Get(namespace, name string) *T {
	obj, exists, err := i.shared.GetIndexer().GetByKey(cache.NewObjectName(namespace, name).String())
	if err != nil || !exists {
		return nil
	}
	return unwrap[T](obj)
}

// ByIndex returns, in no order, the objects that have a value in an index.
func (i *Informer[T]) ByIndex(name, value string) []*T {
	objs, err := i.shared.GetIndexer().ByIndex(name, value)
	utilruntime.Must(err) // an unknown index is a bug, and must not read as "no such object"
	return unwrapAll[T](objs)
}

// List returns every cached object, in no order.
func (i *Informer[T]) List() []*T { return unwrapAll[T](i.shared.GetIndexer().List()) }

// Len returns the number of cached objects.
func (i *Informer[T]) Len() int { return len(i.shared.GetIndexer().ListKeys()) }

// Version returns the resourceVersion that the indexer has reached. The reflector's own version
// runs ahead of it.
func (i *Informer[T]) Version() string { return withoutNumber(i.listWatcher.storeVersion()) }

// Unreadable describes, sorted, each cached object that could be decoded only in part.
func (i *Informer[T]) Unreadable() []string {
	i.listWatcher.mu.Lock()
	defer i.listWatcher.mu.Unlock()
	var lines []string
	for name, problem := range i.listWatcher.unreadable {
		lines = append(lines, fmt.Sprintf("%s %s: %s", i.Resource(), name, problem))
	}
	slices.Sort(lines)
	return lines
}

func unwrap[T any](obj any) *T {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	return obj.(entry[T]).obj
}

func unwrapAll[T any](objs []any) []*T {
	typed := make([]*T, len(objs))
	for n, obj := range objs {
		typed[n] = unwrap[T](obj)
	}
	return typed
}

// signal leaves one wake-up in a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
