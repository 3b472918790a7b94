// Package duplicates owns the report of objects that share a key although we would have refused it: those from
// before hostwarden, from while it only warned or was bypassed, from an edit of a listener, and handovers that linger.
package duplicates

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/hostcache"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	// everyHost stands in the queue for a new look at the whole cache.
	everyHost = ""
	// surveyDelay gathers the changes that call for one.
	surveyDelay = time.Second
)

// Reporter gives each duplicate one Event, and counts the shared keys.
type Reporter struct {
	rules  hosts.Rules
	caches *hostcache.Caches
	events *informers.Events
	// linger is how long a handover may take before it is reported.
	linger time.Duration
	// queue has the hosts to look at again. That is no work for a handler, behind which the auth job's would wait.
	queue *informers.Queue[string]

	mu sync.Mutex
	// shared has, by host, each key with holders that clash. It is nil until the first list is surveyed.
	shared map[string]map[hosts.Key]duplicate
	// surveyed is set just before that survey, so that the handlers miss no change and need no lock.
	surveyed atomic.Bool
}

type duplicate struct {
	since    time.Time
	reported sets.Set[types.UID]
}

// NewReporter adds handlers to caches, which must not be running yet. A handover gets its Events once it has
// lasted for linger.
func NewReporter(caches *hostcache.Caches, events *informers.Events, linger time.Duration) *Reporter {
	r := &Reporter{rules: caches.Rules(), caches: caches, events: events, linger: linger, queue: informers.NewQueue[string]("duplicates")}
	caches.OnChange(r.objectChanged)
	caches.OnRulesChange(func() {
		if r.surveyed.Load() {
			r.queue.AddAfter(everyHost, surveyDelay)
		}
	})
	return r
}

// Run reports the duplicates in the first list, once that is there, and then those that arise.
func (r *Reporter) Run(ctx context.Context) {
	if r.caches.WaitSynced(ctx) {
		r.Count()
	}
	r.queue.Run(ctx, 1, func(_ context.Context, host string) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if host == everyHost {
			r.survey()
		} else {
			r.sync(host, r.rules.Finder(r.caches.Index()))
		}
		return nil
	})
}

// Count returns the number of keys with holders that clash.
func (r *Reporter) Count() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shared == nil && r.caches.Synced() {
		r.shared = map[string]map[hosts.Key]duplicate{}
		r.surveyed.Store(true)
		r.survey() // a replica that is ready must not answer 0 for want of a look
	}
	for _, keys := range r.shared {
		count += len(keys)
	}
	return count
}

// survey looks at the whole cache once. A lookup for each object of the first list would hold
// readiness up, since hosts share index values.
func (r *Reporter) survey() {
	doubtful := sets.KeySet(r.shared).Insert(r.caches.ListenerHosts()...)
	// Hashes take a tenth of the room, and two that collide only cost a look.
	var all []uint32
	seed := maphash.MakeSeed()
	hash := func(host string) uint32 { return uint32(maphash.String(seed, host)) }
	r.caches.Each(func(o *hosts.Object) {
		for _, host := range o.AllHosts() {
			all = append(all, hash(host))
		}
	})
	slices.Sort(all)
	r.caches.Each(func(o *hosts.Object) {
		for _, host := range o.AllHosts() {
			i, _ := slices.BinarySearch(all, hash(host))
			if i+1 < len(all) && all[i] == all[i+1] || index.IsWildcard(host) { // an Ingress may borrow a wildcard
				doubtful.Insert(host)
			}
		}
	})
	finder := r.rules.Finder(r.caches.Index())
	for host := range doubtful {
		r.sync(host, finder)
	}
}

func (r *Reporter) objectChanged(before, after *hosts.Object) {
	if !r.surveyed.Load() {
		return
	}
	was, is := r.rules.Keys(before), r.rules.Keys(after)
	replaced := before != nil && after != nil && before.UID != after.UID
	if replaced || !slices.Equal(was, is) {
		for _, host := range slices.Concat(hosts.OfKeys(was), hosts.OfKeys(is)) {
			r.queue.Add(host)
		}
	}
}

// sync looks at a host again.
func (r *Reporter) sync(host string, finder *hosts.Finder) {
	known, now := r.shared[host], map[hosts.Key]duplicate{}
	for key, holders := range r.rules.Duplicates(host, finder.Find(host)) {
		d, seen := known[key]
		if !seen {
			d.since = time.Now()
		}
		if left := r.linger - time.Since(d.since); left > 0 && hosts.InHandover(holders) {
			r.queue.AddAfter(host, left)
		} else {
			d.reported = r.report(key, holders, d.reported)
		}
		now[key] = d
	}
	r.shared[host] = now
	if len(now) == 0 {
		delete(r.shared, host)
	}
}

// report gives an Event to each holder that has not had one, and returns them all.
func (r *Reporter) report(key hosts.Key, holders []*hosts.Object, reported sets.Set[types.UID]) sets.Set[types.UID] {
	all := make(sets.Set[types.UID], len(holders))
	for _, o := range holders {
		all.Insert(o.UID)
		if reported.Has(o.UID) {
			continue
		}
		w := informers.Warning{
			APIVersion: o.Kind.Resource().GroupVersion().String(), Kind: string(o.Kind), Object: o.Meta, Reason: "DuplicateHost",
		}
		if len(o.Hosts) == 1 {
			w.Topic, w.Message = key.Host, r.rules.DescribeDuplicate(o, key, holders)
		} else { // equal warnings merge in the queue, so an object with a thousand hosts still costs one Event
			w.Message = "another namespace holds one of its hosts too; hostwarden audit names each such host and its holders"
		}
		r.events.Add(w)
	}
	return all
}
