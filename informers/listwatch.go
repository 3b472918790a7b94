package informers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// ErrNotInstalled says that the cluster does not serve an API.
var ErrNotInstalled = errors.New("not installed")

// The reflector backs off for up to a minute. A webhook cannot lag that long after the API server
// returns, so the listWatcher retries by itself, at these intervals.
const (
	firstRetry = 200 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// listWatcher lists and watches for one informer, and remembers what stands in its way.
type listWatcher[T any] struct {
	resource Resource[T]
	sel      Selection
	retryNow chan struct{}
	// logger replaces the reflector's, which is quieter.
	logger       klog.Logger
	storeVersion func() string
	// justListed is set from a list until the watch after it. The reflector calls one at a time.
	justListed bool

	mu sync.Mutex
	// err is the outcome of the latest attempt.
	err error
	continuity
	// unreadable has the problem of each object that was decoded only in part.
	unreadable map[cache.ObjectName]string
}

// plainLists turns streaming lists off. Not every cluster has them, and a plain list that is decoded
// item by item needs no more memory here.
type plainLists struct{}

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

func (lw *listWatcher[T]) forReflector() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(
		&cache.ListWatch{ListWithContextFunc: lw.list, WatchFuncWithContext: lw.watch}, plainLists{})
}

// list ignores the version that the reflector asks for, which would allow a stale answer.
func (lw *listWatcher[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	ctx = klog.NewContext(ctx, lw.logger)
	list, cached := &metainternalversion.List{}, withoutNumber(lw.storeVersion())
	err := lw.retry(ctx, func(error) bool { return true }, func() error {
		lw.mu.Lock()
		wanted := lw.wanted
		lw.mu.Unlock()
		list.Items = nil
		unreadable := map[cache.ObjectName]string{}
		version, err := lw.resource.each(ctx, lw.sel, func(obj *T, problem string) {
			list.Items = append(list.Items, entry[T]{obj})
			if problem != "" {
				unreadable[cache.MetaObjectToName(metaOf(obj))] = problem
			}
		})
		if err != nil {
			return err
		}
		wentBack := lw.noteVersion(version, cached)
		lw.mu.Lock()
		defer lw.mu.Unlock()
		lw.listed = wanted
		if wentBack {
			lw.listed = lw.wanted // this list is from after the restore, whenever that was reported
		}
		for name, problem := range unreadable {
			lw.logUnreadable(name, problem)
		}
		lw.lists++
		lw.unreadable, lw.justListed, list.ResourceVersion = unreadable, true, numbered(version, lw.lists)
		return nil
	})
	return list, err
}

func (lw *listWatcher[T]) watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	ctx = klog.NewContext(ctx, lw.logger)
	justListed := lw.justListed
	lw.justListed = false
	var watcher watch.Interface
	err := lw.retry(ctx, IsMissingPermission, func() (err error) {
		err = lw.verify(ctx, opts.ResourceVersion, justListed)
		if err == nil {
			watcher, err = lw.openWatch(ctx, opts)
		}
		justListed = false
		if err != nil {
			lw.watchEnded()
		}
		return err
	})
	if status := apierrors.APIStatus(nil); err != nil && !errors.As(err, &status) {
		return nil, errRelist // the API server is away, and may come back with another history
	}
	return watcher, err
}

func (lw *listWatcher[T]) openWatch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	ctx, cancel := context.WithCancel(ctx)
	lw.mu.Lock()
	lw.stopWatch = cancel
	lw.mu.Unlock()
	if lw.relistWanted() {
		cancel()
	}
	opts.ResourceVersion = withoutNumber(opts.ResourceVersion)
	body, err := lw.resource.watch(ctx, lw.sel, opts)
	if err != nil {
		cancel()
		return nil, err
	}
	events := eventDecoder[T]{dec: newDecoder(body), build: lw.resource.build, decoded: lw.noteDecoded, close: func() {
		lw.watchEnded()
		_ = body.Close()
		cancel()
	}}
	return watch.NewStreamWatcherWithLogger(lw.logger, events,
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// noteDecoded keeps unreadable current.
func (lw *listWatcher[T]) noteDecoded(kind watch.EventType, obj *T, problem string) {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	if problem == "" && len(lw.unreadable) == 0 {
		return
	}
	if name := cache.MetaObjectToName(metaOf(obj)); problem == "" || kind == watch.Deleted {
		delete(lw.unreadable, name)
	} else {
		lw.logUnreadable(name, problem)
		lw.unreadable[name] = problem
	}
}

func (lw *listWatcher[T]) logUnreadable(name cache.ObjectName, problem string) {
	if lw.unreadable[name] == "" {
		lw.logger.Error(errors.New(problem), "An object can be read only in part", "resource", lw.resource, "object", name)
	}
}

func (lw *listWatcher[T]) retry(ctx context.Context, worthRetrying func(error) bool, attempt func() error) error {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		err := attempt()
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if err != nil && !worthRetrying(err) {
			return err
		}
		lw.record(err)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-lw.retryNow:
			time.Sleep(firstRetry / 10) // callers that keep asking must not make this spin
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
	}
}

// record keeps the outcome of an attempt, and logs it if it is of another kind than the last.
func (lw *listWatcher[T]) record(err error) {
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("the API %s/%s is %w", lw.resource, lw.resource.gvr.Version, ErrNotInstalled)
	}
	lw.mu.Lock()
	last := lw.err
	lw.err = err
	lw.mu.Unlock()

	absent := errors.Is(err, ErrNotInstalled)
	switch {
	case err == nil && last != nil:
		lw.logger.Info("API is available", "resource", lw.resource)
	case err == nil:
	case last != nil && absent == errors.Is(last, ErrNotInstalled) && IsMissingPermission(err) == IsMissingPermission(last):
	case absent:
		lw.logger.Info("API is not installed; its job starts when it appears", "resource", lw.resource)
	default:
		lw.logger.Error(err, "Cannot list or watch; retrying", "resource", lw.resource)
	}
}

func (lw *listWatcher[T]) problem() error {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	if lw.restored && !blocksUse(lw.err) {
		return errRestored
	}
	return lw.err
}

// blocksUse reports whether a problem leaves even a warm cache of no use.
func blocksUse(problem error) bool {
	return problem != nil && (errors.Is(problem, ErrNotInstalled) || IsMissingPermission(problem) || errors.Is(problem, errRestored))
}
