package informers

import (
	"context"
	"encoding/json"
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
// returns, so the source retries by itself, at these intervals.
const (
	firstRetry = 200 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// source lists and watches for one informer, and remembers what stands in its way.
type source[T any] struct {
	resource Resource[T]
	sel      Selection
	retryNow chan struct{}
	// logger replaces the reflector's, which is quieter.
	logger klog.Logger

	mu sync.Mutex
	// err is the outcome of the latest attempt.
	err error
}

// plainLists turns streaming lists off. Not every cluster has them, and a plain list that is decoded
// item by item needs no more memory here.
type plainLists struct{}

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

func (s *source[T]) listWatch() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(
		&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, plainLists{})
}

// list ignores the version that the reflector asks for, which would allow a stale answer.
func (s *source[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	ctx = klog.NewContext(ctx, s.logger)
	list := &metainternalversion.List{}
	err := s.retry(ctx, func(error) bool { return true }, func() (err error) {
		list.Items = nil
		list.ResourceVersion, err = s.resource.Each(ctx, s.sel, func(obj *T) {
			list.Items = append(list.Items, entry[T]{obj})
		})
		return err
	})
	return list, err
}

func (s *source[T]) watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	ctx = klog.NewContext(ctx, s.logger)
	var watcher watch.Interface
	worthRetrying := func(err error) bool {
		var status apierrors.APIStatus
		return IsMissingPermission(err) || !errors.As(err, &status) // any other answer calls for a new list
	}
	err := s.retry(ctx, worthRetrying, func() error {
		body, err := s.resource.watch(ctx, s.sel, opts)
		if err == nil {
			watcher = watch.NewStreamWatcherWithLogger(s.logger,
				eventDecoder[T]{body, json.NewDecoder(body)},
				apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding"))
		}
		return err
	})
	return watcher, err
}

func (s *source[T]) retry(ctx context.Context, worthRetrying func(error) bool, attempt func() error) error {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		err := attempt()
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if err != nil && !worthRetrying(err) {
			return err
		}
		s.record(err)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.retryNow:
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
	}
}

// record keeps the outcome of an attempt, and logs it if it is of another kind than the last.
func (s *source[T]) record(err error) {
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("the API %s/%s is %w", s.resource, s.resource.gvr.Version, ErrNotInstalled)
	}
	s.mu.Lock()
	last := s.err
	s.err = err
	s.mu.Unlock()

	absent := errors.Is(err, ErrNotInstalled)
	switch {
	case err == nil && last != nil:
		s.logger.Info("API is available", "resource", s.resource)
	case err == nil:
	case last != nil && absent == errors.Is(last, ErrNotInstalled) && IsMissingPermission(err) == IsMissingPermission(last):
	case absent:
		s.logger.Info("API is not installed; its job starts when it appears", "resource", s.resource)
	default:
		s.logger.Error(err, "Cannot list or watch; retrying", "resource", s.resource)
	}
}

func (s *source[T]) problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// blocksUse reports whether a problem lasts until someone acts, so that even a warm cache is of no use.
func blocksUse(problem error) bool {
	return problem != nil && (errors.Is(problem, ErrNotInstalled) || IsMissingPermission(problem))
}
