// Package hostcache owns the fqdn job's view of the cluster: an informer for each kind, those on the grants and
// namespaces that its rules read, and the live reads that confirm what they show.
package hostcache

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// manyValue is the one index value of a large object, since the indexer's set for each of its hosts would cost many
// times the object.
const manyValue = "many hosts"

// Caches holds a kindCache for each kind. Methods that take a kind which is not enforced must not be called,
// except Get.
type Caches struct {
	*cluster
	client *informers.Client
	// all are the enforced kinds. The others are only for Index, and nothing waits for them unless they have listeners.
	all, others []*kindCache
	index       hosts.Index

	mu sync.Mutex
	// spent has the cost of each namespace's objects, unless that is 0.
	spent map[string]int
}

// Config says what to cache, and how to judge it.
type Config struct {
	Rules hosts.Rules
	// DenyUngranted refuses a host with no grant over it.
	DenyUngranted bool
	// Warned selects the namespaces that are only warned, and is nil if there are none.
	Warned labels.Selector
}

// New returns caches that do nothing until each of Informers is run. They are the Cluster of the rules.
func New(client *informers.Client, config Config) *Caches {
	c := &Caches{cluster: newCluster(client, config), client: client, spent: map[string]int{}}
	c.rules.Cluster = c
	for _, kind := range hosts.Kinds() {
		if c.rules.Enforces(kind) {
			c.all = append(c.all, c.watchKind(kind))
		} else {
			c.others = append(c.others, c.watchKind(kind))
		}
	}
	c.index = hosts.Index{
		Naming:     c.naming,
		Large:      func() []*hosts.Object { return c.find(manyValue) },
		Listening:  c.listeningFor,
		Inheriting: func(parent hosts.Parent) []*hosts.Object { return c.find(string(parent)) },
	}
	c.OnChange(c.charge)
	return c
}

func (c *Caches) indexValues(o *hosts.Object) []string {
	values := slices.Clip(o.AllHosts())
	if !c.rules.Enforces(o.Kind) && !o.Kind.Describe().Listens {
		values = lists.Where(values, index.IsWildcard)
	}
	if o.Large() && values != nil {
		values = []string{manyValue}
	}
	for _, parent := range c.rules.InheritsFrom(o) {
		values = append(values, string(parent))
	}
	return values
}

func (c *Caches) of(kind hosts.Kind) *kindCache {
	if i := slices.IndexFunc(c.all, func(k *kindCache) bool { return k.kind == kind }); i >= 0 {
		return c.all[i]
	}
	return nil
}

// Kinds returns the enforced kinds.
func (c *Caches) Kinds() (kinds []hosts.Kind) {
	for _, k := range c.all {
		kinds = append(kinds, k.kind)
	}
	return kinds
}

// Informers returns the informers that the job needs, and those that it goes on without if it may not read them.
func (c *Caches) Informers() (required, optional []Informer) {
	for _, k := range c.all {
		if k.optional {
			optional = append(optional, k.Informer)
		} else {
			required = append(required, k.Informer)
		}
	}
	for _, informer := range c.informers() {
		if !slices.Contains(required, informer) {
			optional = append(optional, informer)
		}
	}
	return required, optional
}

// Unawaited returns the informers whose objects hold nothing, so that no fault of theirs may make a replica unready.
func (c *Caches) Unawaited() (all []Informer) {
	for _, k := range c.others {
		if c.listeners[k.kind] == nil {
			all = append(all, k.Informer)
		}
	}
	return all
}

// OnChange adds a handler to the informer of every enforced kind, and must be called before they run. Each calls it from a
// goroutine of its own.
func (c *Caches) OnChange(handle func(before, after *hosts.Object)) {
	for _, k := range c.all {
		k.onChange(handle)
	}
}

func (c *Caches) charge(before, after *hosts.Object) {
	more := after.Cost() - before.Cost()
	if more == 0 {
		return
	}
	if after == nil {
		after = before
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spent[after.Namespace] += more
	if c.spent[after.Namespace] == 0 {
		delete(c.spent, after.Namespace)
	}
}

// Spent implements hosts.Registry.
func (c *Caches) Spent(namespace string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spent[namespace]
}

// Await returns an error unless the cache of a kind is warm, and so is each other that can be had.
func (c *Caches) Await(ctx context.Context, kind hosts.Kind) error {
	for _, k := range c.all {
		if k.kind != kind && k.idle() {
			continue
		}
		switch err := k.Await(ctx); {
		case err == nil, k.kind != kind && k.idle():
		case k.kind == kind && k.isDoneWithout(err):
			return fmt.Errorf("%w; %w", err, hosts.ErrDoneWithout)
		default:
			return err
		}
	}
	return c.awaitListeners(ctx)
}

// Synced reports whether some kind's API is installed, and every cache that can be had is warm. Without the grants, a
// shared host would pass for a duplicate.
func (c *Caches) Synced() bool {
	for _, informer := range c.informers() {
		if !isUsable(informer.Err(), informers.IsMissingPermission) {
			return false
		}
	}
	synced := false
	for _, k := range c.all {
		if k.Err() == nil {
			synced = true
		} else if !k.idle() {
			return false
		}
	}
	return synced
}

// WaitSynced blocks until Synced, and returns false if ctx ends first.
func (c *Caches) WaitSynced(ctx context.Context) bool {
	synced := func(context.Context) (bool, error) { return c.Synced(), nil }
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, synced) == nil
}

// Get returns a cached object, or nil.
func (c *Caches) Get(kind hosts.Kind, namespace, name string) *hosts.Object {
	if k := c.of(kind); k != nil {
		return k.get(namespace, name)
	}
	return nil
}

// Index implements hosts.Cluster.
func (c *Caches) Index() hosts.Index { return c.index }

func (c *Caches) find(value string) (found []*hosts.Object) {
	for _, kinds := range [...][]*kindCache{c.all, c.others} {
		for _, k := range kinds {
			if objects := k.find(value); len(objects) > 0 && !k.removed() {
				found = append(found, objects...)
			}
		}
	}
	return found
}

// naming filters what it finds, since a host is a user's text and may read like another index value.
func (c *Caches) naming(host string) []*hosts.Object {
	return slices.DeleteFunc(c.find(host), func(o *hosts.Object) bool { return !o.HasHost(host) })
}

// listeningFor returns the parents that have a listener for a host.
func (c *Caches) listeningFor(host string) (parents []hosts.Parent) {
	for kind, informer := range c.listeners {
		for _, g := range informer.ByIndex(hostIndex, host) {
			parents = append(parents, hosts.ParentOf(kind, &g.Meta))
		}
	}
	return parents
}

// Each visits every cached object of the enforced kinds.
func (c *Caches) Each(visit func(*hosts.Object)) {
	for _, k := range c.all {
		for _, o := range k.list() {
			visit(o)
		}
	}
}

// Version returns the resourceVersion that a kind's cache has reached.
func (c *Caches) Version(kind hosts.Kind) string { return c.of(kind).Version() }

// Epoch is that of informers.Informer, for all the caches together.
func (c *Caches) Epoch() uint64 {
	sum := uint64(1)
	for _, k := range c.all {
		if k.idle() {
			continue
		}
		epoch := k.Epoch()
		if epoch == 0 {
			return 0
		}
		sum += epoch
	}
	return sum
}

// Relist makes a kind's informer list afresh.
func (c *Caches) Relist(kind hosts.Kind) { c.of(kind).Relist() }

// ReportRestore makes every informer of the process list afresh.
func (c *Caches) ReportRestore() { c.client.ReportRestore() }

func isUnavailable(err error) bool {
	return apierrors.IsNotFound(err) || informers.IsMissingPermission(err)
}

// Lookup reads an object live, and returns nil if it does not exist.
func (c *Caches) Lookup(ctx context.Context, kind hosts.Kind, namespace, name string) (*hosts.Object, error) {
	obj, err := c.of(kind).lookup(ctx, namespace, name)
	if isUnavailable(err) && c.of(kind).removed() {
		return nil, nil
	}
	return obj, err
}

// EachVersion lists a kind live, and visits the resourceVersion of each object.
func (c *Caches) EachVersion(ctx context.Context, kind hosts.Kind, visit func(version string)) error {
	err := c.of(kind).eachVersion(ctx, visit)
	if isUnavailable(err) && c.of(kind).empty() {
		return nil
	}
	return err
}

// CurrentVersion returns the resourceVersion that a list of a kind would have now. A kind that has been removed has
// none, so that a floor which its cache can no longer reach is taken afresh.
func (c *Caches) CurrentVersion(ctx context.Context, kind hosts.Kind) (string, error) {
	version, err := c.of(kind).currentVersion(ctx)
	if isUnavailable(err) && c.of(kind).removed() {
		return "", nil
	}
	return version, err
}
