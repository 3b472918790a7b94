package secrets

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/sources"
)

const (
	// smallNamespace is the most Secrets that are simply listed, which costs little and misses nothing.
	smallNamespace = 100
	// catchUpPatience is how long a healthy watch may take to deliver a Secret that was just created.
	catchUpPatience = 100 * time.Millisecond
	// listTimeout is as long as a review waits by default.
	listTimeout = 10 * time.Second
)

// Current implements webhook.Secrets. In a large namespace it takes them from the cache, once that has
// as many Secrets there as the API server counts.
func (s *Store) Current(ctx context.Context, namespace string, repository index.Repository, lagging bool) ([]*index.Secret, error) {
	c := s.warm(namespace)
	large := c != nil && c.count(namespace) > smallNamespace
	if large && !lagging && s.caughtUp(ctx, c, namespace) {
		return c.find(namespace, repository), nil
	}
	list := s.joinNextList(ctx, namespace, repository)
	select {
	case <-ctx.Done():
		return nil, listError(ctx, namespace, ctx.Err())
	case <-list.done:
	}
	if list.err != nil {
		return nil, listError(ctx, namespace, list.err)
	}
	return list.found, nil
}

// sharedList is one live list for several reviews. Each joined before it began, so it is fresh for all.
type sharedList struct {
	repositories sets.Set[index.Repository]
	// found has the Secrets that match any of the repositories. It and err are set before done is closed.
	found []*index.Secret
	err   error
	done  chan struct{}
}

// joinNextList keeps a namespace to one list at a time, however many builds it creates at once.
func (s *Store) joinNextList(ctx context.Context, namespace string, repository index.Repository) *sharedList {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, listing := s.nextList[namespace]
	if list == nil {
		list = &sharedList{repositories: sets.New[index.Repository](), done: make(chan struct{})}
		s.nextList[namespace] = list
	}
	list.repositories.Insert(repository)
	if !listing {
		go s.runLists(context.WithoutCancel(ctx), namespace)
	}
	return list
}

func (s *Store) runLists(ctx context.Context, namespace string) {
	for list := s.takeNextList(namespace); list != nil; list = s.takeNextList(namespace) {
		bounded, cancel := context.WithTimeout(ctx, listTimeout)
		list.found, list.err = s.listMatching(bounded, namespace, list.repositories.UnsortedList())
		cancel()
		close(list.done)
	}
}

func (s *Store) takeNextList(namespace string) *sharedList {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := s.nextList[namespace]
	s.nextList[namespace] = nil
	if list == nil {
		delete(s.nextList, namespace)
	}
	return list
}

// caughtUp cannot go by versions: a quiet watch never reaches the one that a list reports.
func (s *Store) caughtUp(ctx context.Context, c *cache, namespace string) bool {
	stored, err := metadata(s.client).Count(ctx, namespace)
	return err == nil && wait.PollUntilContextTimeout(ctx, time.Millisecond, catchUpPatience, true, func(context.Context) (bool, error) {
		return c.count(namespace) == stored, nil
	}) == nil
}

// listMatching needs one list if the cache knows the type of each match.
func (s *Store) listMatching(ctx context.Context, namespace string, repositories []index.Repository) ([]*index.Secret, error) {
	list := func(sel informers.Selection, typeOf func(*index.Secret) corev1.SecretType) (found []*index.Secret, err error) {
		_, err = metadata(s.client).Each(ctx, sel, func(secret *index.Secret) {
			if slices.ContainsFunc(repositories, func(repository index.Repository) bool {
				_, matches := sources.MatchOf(secret, repository)
				return matches
			}) {
				secret.Type = typeOf(secret)
				found = append(found, secret)
			}
		})
		return found, err
	}
	if c := s.warm(namespace); c != nil {
		found, err := list(informers.Selection{Namespace: namespace}, c.typeOf)
		if err != nil || !slices.ContainsFunc(found, func(secret *index.Secret) bool { return secret.Type == "" }) {
			return found, err
		}
	}
	// Side by side, since each list waits three seconds for an API server whose own cache is stuck.
	types := sources.AllTypes()
	found, errs := make([][]*index.Secret, len(types)), make([]error, len(types))
	var lists sync.WaitGroup
	for i, secretType := range types {
		lists.Go(func() {
			found[i], errs[i] = list(ofType(namespace, secretType), func(*index.Secret) corev1.SecretType { return secretType })
		})
	}
	lists.Wait()
	return slices.Concat(found...), cmp.Or(errs...)
}
