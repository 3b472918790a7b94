// Package secrets owns the metadata of annotated Secrets: its cache, the live reads that make up for
// the cache's lag, access reviews, and the Events about invalid patterns. It never asks for data.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

const (
	byPattern = "pattern"
	// discoveryInterval is how often a cluster without a build API is asked again. Builds do not wait
	// for it: until the cache is warm, their Secrets are read live.
	discoveryInterval = 3 * time.Second
)

var errNoBuildAPI = fmt.Errorf("the APIs of BuildConfig and Shipwright's Build are %w", informers.ErrNotInstalled)

// Store answers the build rules. It watches no Secret until the cluster has a build API.
type Store struct {
	client *informers.Client
	caches map[corev1.SecretType]*informers.Informer[index.Secret]

	mu sync.Mutex
	// waiting is why the caches have not been started, and nil once they have.
	waiting error
}

// NewStore returns a store that passes each invalid pattern to warn. It does nothing until Run.
func NewStore(client *informers.Client, warn func(informers.Warning)) *Store {
	s := &Store{
		client:  client,
		caches:  map[corev1.SecretType]*informers.Informer[index.Secret]{},
		waiting: errors.New("looking for a build API"),
	}
	for _, secretType := range index.SecretTypes() {
		cache := informers.NewInformer(metadata(client), ofType("", secretType), informers.Indexes[index.Secret]{byPattern: index.SecretKeys})
		cache.OnChange(func(before, after *index.Secret) { reportInvalid(before, after, warn) })
		s.caches[secretType] = cache
	}
	return s
}

func reportInvalid(before, after *index.Secret, warn func(informers.Warning)) {
	if after == nil {
		return
	}
	for _, invalid := range after.Invalid {
		if before == nil || before.UID != after.UID || !slices.Contains(before.Invalid, invalid) {
			message := invalid.String()
			warn(informers.Warning{APIVersion: "v1", Kind: "Secret", Object: after.Meta, Reason: "InvalidPattern", Topic: message, Message: message})
		}
	}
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
	for _, cache := range s.caches {
		wg.Go(func() { cache.Run(ctx) })
	}
	wg.Wait()
}

// discover reports whether there is a build API, and logs what changes.
func (s *Store) discover(ctx context.Context) bool {
	waiting := errNoBuildAPI
	for _, kind := range index.BuildKinds() {
		served, err := s.client.Serves(ctx, kind.Resource())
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
	switch logger, absent := klog.FromContext(ctx), errors.Is(s.waiting, errNoBuildAPI); {
	case waiting == nil && absent:
		logger.Info("A build API is available; watching Secrets")
	case absent:
		return false // a failure to ask again must not make a replica unready
	case errors.Is(waiting, errNoBuildAPI):
		logger.Info("No build API is installed; the source-secrets job starts when one appears")
	case waiting != nil && ctx.Err() == nil && waiting.Error() != s.waiting.Error():
		logger.Error(waiting, "Cannot start the source-secrets job; retrying")
	}
	s.waiting = waiting
	return waiting == nil
}

// Resource returns the name of the watched resource.
func (s *Store) Resource() string { return index.SecretResource().Resource }

// Err is nil once the caches are warm, and an informers.ErrNotInstalled without a build API.
func (s *Store) Err() error {
	s.mu.Lock()
	err := s.waiting
	s.mu.Unlock()
	for _, secretType := range index.SecretTypes() {
		if err == nil {
			err = s.caches[secretType].Err()
		}
	}
	return err
}

// Len returns the number of cached Secrets, annotated or not.
func (s *Store) Len() int {
	total := 0
	for _, cache := range s.caches {
		total += cache.Len()
	}
	return total
}

// Cached implements webhook.Secrets.
func (s *Store) Cached(namespace string, clone index.Clone) []*index.Secret {
	if s.Err() != nil {
		return nil
	}
	var found []*index.Secret
	for _, secretType := range clone.Types() {
		cache := s.caches[secretType]
		for key := range clone.Repository.SecretKeys(namespace) {
			for _, cached := range cache.ByIndex(byPattern, key) {
				secret := *cached
				secret.Type = secretType
				found = append(found, &secret)
			}
		}
	}
	return found
}
