// Package duplicates owns the report of HTTPProxies that share a key although we would have refused
// it: those from before hostwarden, or from while it only warned or was bypassed.
package duplicates

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// Reporter gives each duplicate one Event, and counts the shared keys.
type Reporter struct {
	classes index.Classes
	proxies informers.Proxies
	events  *informers.Events

	mu sync.Mutex
	// shared has the holders of each key that has several. It is nil until the first list is surveyed.
	shared map[index.Key]sets.Set[types.UID]
}

// NewReporter adds a handler to proxies, which must not be running yet.
func NewReporter(classes index.Classes, proxies informers.Proxies, events *informers.Events) *Reporter {
	r := &Reporter{classes: classes, proxies: proxies, events: events}
	proxies.OnChange(r.proxyChanged)
	return r
}

// Run reports the duplicates in the first list, once that is there.
func (r *Reporter) Run(ctx context.Context) {
	if r.proxies.WaitSynced(ctx) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.survey()
	}
}

// Count returns the number of keys with more than one holder.
func (r *Reporter) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.proxies.Err() == nil {
		r.survey() // a replica that is ready must not answer 0 for want of a look
	}
	return len(r.shared)
}

// survey looks at the whole cache once. A lookup for each object of the first list would hold
// readiness up, since hosts share index values.
func (r *Reporter) survey() {
	if r.shared != nil {
		return
	}
	r.shared = map[index.Key]sets.Set[types.UID]{}
	all := r.proxies.List()
	slices.SortFunc(all, func(a, b *index.Proxy) int { return strings.Compare(a.FQDN, b.FQDN) })
	for i := 1; i < len(all); i++ {
		if all[i].FQDN == all[i-1].FQDN {
			r.sync(r.classes.KeyOf(all[i]), all[i])
		}
	}
}

func (r *Reporter) proxyChanged(before, after *index.Proxy) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shared == nil {
		return
	}
	switch was, is := r.classes.KeyOf(before), r.classes.KeyOf(after); {
	case was != is:
		r.sync(was, nil)
		r.sync(is, after)
	case before != nil && after != nil && before.UID != after.UID:
		r.sync(is, after)
	}
}

// sync looks at a key again, after a change to an object that has it now or, with nil, has left it.
func (r *Reporter) sync(key index.Key, changed *index.Proxy) {
	reported := r.shared[key]
	if key == (index.Key{}) || changed != nil && reported.Has(changed.UID) {
		return
	}
	holders := slices.DeleteFunc(r.proxies.ByFQDN(key.FQDN), func(p *index.Proxy) bool { return r.classes.KeyOf(p) != key })
	if len(holders) < 2 {
		delete(r.shared, key)
		return
	}
	r.shared[key] = sets.New[types.UID]()
	for _, holder := range holders {
		r.shared[key].Insert(holder.UID)
		if !reported.Has(holder.UID) {
			r.events.Add(informers.Warning{
				APIVersion: index.ProxyResource().GroupVersion().String(), Kind: "HTTPProxy", Object: holder.Meta,
				Reason: "DuplicateHost", Topic: key.FQDN, Message: key.SharedWith(r.classes.Rivals(holder, holders)),
			})
		}
	}
}
