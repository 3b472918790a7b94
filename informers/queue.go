package informers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Queue is a rate-limited work queue with its workers.
type Queue[K comparable] struct {
	name    string
	queue   workqueue.TypedRateLimitingInterface[K]
	retries atomic.Uint64
}

// NewQueue returns a queue that retries a failed key after 20 ms at first and 10 s at most.
func NewQueue[K comparable](name string) *Queue[K] {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[K](20*time.Millisecond, 10*time.Second)
	return &Queue[K]{name: name, queue: workqueue.NewTypedRateLimitingQueue(limiter)}
}

// Name returns the name that logs and metrics use.
func (q *Queue[K]) Name() string { return q.name }

// Add queues a key, unless it is waiting already.
func (q *Queue[K]) Add(key K) { q.queue.Add(key) }

// AddAfter queues a key later. Of several delays for one key the earliest counts.
func (q *Queue[K]) AddAfter(key K, delay time.Duration) { q.queue.AddAfter(key, delay) }

// Len returns the number of keys that are due.
func (q *Queue[K]) Len() int { return q.queue.Len() }

// Retries returns how often a sync has failed.
func (q *Queue[K]) Retries() uint64 { return q.retries.Load() }

// Run works the queue until ctx ends and its workers have returned; it cannot be run again. A key
// whose sync returns an error is retried, so a sync reports a permanent error itself and returns nil.
func (q *Queue[K]) Run(ctx context.Context, workers int, syncKey func(context.Context, K) error) {
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for q.processNextItem(ctx, syncKey) {
			}
		})
	}
	<-ctx.Done()
	q.queue.ShutDown()
	wg.Wait()
}

func (q *Queue[K]) processNextItem(ctx context.Context, syncKey func(context.Context, K) error) bool {
	key, shutdown := q.queue.Get()
	if shutdown || ctx.Err() != nil {
		return false
	}
	defer q.queue.Done(key)
	err := syncKey(ctx, key)
	if err == nil || ctx.Err() != nil {
		q.queue.Forget(key)
		return true
	}
	// A first failure is mostly a cache that lags behind a write.
	if logger := klog.FromContext(ctx); q.queue.NumRequeues(key) < 2 {
		logger.V(4).Info("Sync failed; retrying", "queue", q.name, "key", key, "reason", err)
	} else {
		logger.Error(err, "Sync keeps failing; retrying", "queue", q.name, "key", key)
	}
	q.retries.Add(1)
	q.queue.AddRateLimited(key)
	return true
}
