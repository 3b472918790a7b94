// Package duplicates owns the report of HTTPProxies that share a key although we would have refused
// it: those from before hostwarden, or from while it only warned or was bypassed.
package duplicates

import (
	"slices"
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
	// shared has the holders of each key that has several.
	shared map[index.Key]sets.Set[types.UID]
}

// NewReporter adds a handler to proxies, which must not be running yet.
func NewReporter(classes index.Classes, proxies informers.Proxies, events *informers.Events) *Reporter {
	r := &Reporter{classes: classes, proxies: proxies, events: events, shared: map[index.Key]sets.Set[types.UID]{}}
	proxies.OnChange(func(before, after *index.Proxy) {
		was, is := classes.KeyOf(before), classes.KeyOf(after)
		if was != is {
			r.sync(was, nil)
		}
		r.sync(is, after)
	})
	return r
}

// Count returns the number of keys with more than one holder.
func (r *Reporter) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.shared)
}

// sync looks at a key again, after a change to an object that has it now or, with nil, has left it.
func (r *Reporter) sync(key index.Key, changed *index.Proxy) {
	r.mu.Lock()
	defer r.mu.Unlock()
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
