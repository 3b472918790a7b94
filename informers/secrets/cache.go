package secrets

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/sources"
)

const byPattern = "pattern"

// cache holds the metadata of every Secret in one namespace, or in all. Only a selector can tell a
// Secret's type, so there is an informer for each.
type cache struct {
	byType map[corev1.SecretType]*informers.Informer[index.Secret]

	mu sync.Mutex
	// counts has the number of Secrets by namespace. It trails the informers' stores, and never leads them.
	counts map[string]int
}

// newCache passes to onChange the Secrets that a build can get.
func newCache(client *informers.Client, namespace string, onChange func(before, after *index.Secret)) *cache {
	c := &cache{byType: map[corev1.SecretType]*informers.Informer[index.Secret]{}, counts: map[string]int{}}
	for _, secretType := range sources.AllTypes() {
		indexes := informers.Indexes[index.Secret]{byPattern: sources.IndexKeys}
		informer := informers.NewInformer(metadata(client), ofType(namespace, secretType), indexes)
		informer.OnChange(c.recount)
		if secretType != sources.OtherType {
			informer.OnChange(onChange)
		}
		c.byType[secretType] = informer
	}
	return c
}

func (c *cache) recount(before, after *index.Secret) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case before == nil:
		c.counts[after.Namespace]++
	case after == nil:
		c.counts[before.Namespace]--
		if c.counts[before.Namespace] == 0 {
			delete(c.counts, before.Namespace)
		}
	}
}

func (c *cache) count(namespace string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[namespace]
}

func (c *cache) err() error {
	for _, secretType := range sources.AllTypes() {
		if err := c.byType[secretType].Err(); err != nil {
			return err
		}
	}
	return nil
}

// find returns copies, with their types set, of the Secrets that may match a repository.
func (c *cache) find(namespace string, repository index.Repository) []*index.Secret {
	var found []*index.Secret
	for _, secretType := range sources.AllTypes() {
		informer := c.byType[secretType]
		for key := range repository.SecretKeys(namespace) {
			for _, cached := range informer.ByIndex(byPattern, key) {
				secret := *cached
				secret.Type = secretType
				found = append(found, &secret)
			}
		}
	}
	return found
}

// typeOf returns the type of a Secret, which never changes, or "" if the cache has not seen it.
func (c *cache) typeOf(secret *index.Secret) corev1.SecretType {
	for secretType, informer := range c.byType {
		if cached := informer.Get(secret.Namespace, secret.Name); cached != nil && cached.UID == secret.UID {
			return secretType
		}
	}
	return ""
}
