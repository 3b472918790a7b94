// Package secrets owns the metadata of annotated Secrets: its cache, the live reads that make up for
// the cache's lag, access reviews, and the Events about invalid patterns. It never asks for data.
package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// discoveryInterval is how often a cluster without a build API is asked again. Builds do not wait
// for it: until the cache is warm, their Secrets are read live.
const discoveryInterval = 3 * time.Second

// Store answers the build rules. It watches no Secret until the cluster has a build API.
type Store struct {
	client *informers.Client
	scope  sources.Scope
	// caches has one for each namespace in the scope, or one under "" for all.
	caches        map[string]*cache
	errNoBuildAPI error

	mu sync.Mutex
	// waiting is why the caches have not been started, and nil once they have.
	waiting error
	// nextList has a key for each namespace that is being listed, and the reviews that wait for the list after that.
	nextList map[string]*sharedList
}

// NewStore returns a store that passes to warn each Secret with an invalid pattern. It does nothing until Run.
func NewStore(client *informers.Client, scope sources.Scope, warn func(informers.Warning)) *Store {
	s := &Store{client: client, scope: scope, caches: map[string]*cache{}, waiting: errors.New("looking for a build API")}
	s.nextList = map[string]*sharedList{}
	var names []string
	for _, kind := range scope.Kinds {
		names = append(names, kind.Title())
	}
	s.errNoBuildAPI = fmt.Errorf("the APIs of %s are %w", strings.Join(names, " and "), informers.ErrNotInstalled)
	if len(names) == 1 {
		s.errNoBuildAPI = fmt.Errorf("the API of %s is %w", names[0], informers.ErrNotInstalled)
	}
	for _, namespace := range scope.NamespacesToList() {
		s.caches[namespace] = newCache(client, namespace, func(before, after *index.Secret) { warnOnce(before, after, warn) })
	}
	return s
}

// Run waits for a build API, and then keeps the caches current until ctx ends.
func (s *Store) Run(ctx context.Context) {
	for !s.discover(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(discoveryInterval):
		}
	}
	var wg sync.WaitGroup
	for _, c := range s.caches {
		for _, informer := range c.byType {
			wg.Go(func() { informer.Run(ctx) })
		}
	}
	wg.Wait()
}

// discover reports whether there is a build API, and logs what changes.
func (s *Store) discover(ctx context.Context) bool {
	waiting := s.errNoBuildAPI
	for _, kind := range s.scope.Kinds {
		served, err := s.client.Serves(ctx, kind.Resource)
		if served {
			waiting = nil
			break
		}
		if err != nil {
			waiting = fmt.Errorf("looking for a build API: %w", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch logger, absent := klog.FromContext(ctx), errors.Is(s.waiting, s.errNoBuildAPI); {
	case waiting == nil && absent:
		logger.Info("A build API is available; watching Secrets")
	case absent:
		return false // a failure to ask again must not make a replica unready
	case errors.Is(waiting, s.errNoBuildAPI):
		logger.Info("No build API is installed; the source-secrets job starts when one appears")
	case waiting != nil && ctx.Err() == nil && waiting.Error() != s.waiting.Error():
		logger.Error(waiting, "Cannot start the source-secrets job; retrying")
	}
	s.waiting = waiting
	return waiting == nil
}

// Resource returns the name of the watched resource.
func (s *Store) Resource() string { return index.SecretResource().Resource }

// Err is nil once the caches are warm. It is an informers.ErrNotInstalled without a build API, and for a
// fault that must not make a replica unready.
func (s *Store) Err() error {
	s.mu.Lock()
	err := s.waiting
	s.mu.Unlock()
	if err != nil {
		return err
	}
	for _, namespace := range s.scope.NamespacesToList() {
		switch problem := s.caches[namespace].err(); {
		case problem == nil:
		case namespace != "" && informers.IsMissingPermission(problem):
			err = tolerated{fmt.Errorf("namespace %s: %w", namespace, problem)}
		case isUnreadable(problem):
			err = tolerated{problem}
		default:
			return problem
		}
	}
	return err
}

// tolerated is a fault that would otherwise stop every job for every team: a namespace that was deleted
// with our Role in it, or a Secret that the API server cannot decode. Builds then read their Secrets live.
type tolerated struct{ error }

func (t tolerated) Unwrap() []error { return []error{t.error, informers.ErrNotInstalled} }

// Len returns the number of cached Secrets of the types that a build can get, annotated or not.
func (s *Store) Len() int {
	total := 0
	for _, c := range s.caches {
		for _, secretType := range index.SecretTypes() {
			total += c.byType[secretType].Len()
		}
	}
	return total
}

// Covers reports whether the job acts in a namespace.
func (s *Store) Covers(namespace string) bool { return s.scope.HasNamespace(namespace) }

// warm returns the cache that covers a namespace, or nil if none does yet.
func (s *Store) warm(namespace string) *cache {
	if c := cmp.Or(s.caches[""], s.caches[namespace]); c != nil && c.err() == nil {
		return c
	}
	return nil
}

// Cached implements webhook.Secrets.
func (s *Store) Cached(namespace string, repository index.Repository) []*index.Secret {
	if c := s.warm(namespace); c != nil {
		return c.find(namespace, repository)
	}
	return nil
}
