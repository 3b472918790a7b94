package pathtoken

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
)

// However many requests ask for a read, the API server sees no more than this.
const (
	readsPerSecond = 2
	readBurst      = 5
	readTimeout    = 10 * time.Second
)

// Gate accepts a path that any webhook configuration names for us, or named a short while ago.
type Gate struct {
	opts Options
	// list visits the selected webhook configurations, live.
	list listFunc
	// others are the configurations that are not ours, as they were last listed. They belong to Run.
	others []*config
	wake   chan struct{}
	view   atomic.Pointer[view]
	// next is the read that has not begun yet.
	next atomic.Pointer[read]
}

type listFunc func(ctx context.Context, sel informers.Selection, visit func(*config)) error

// read is one live list, for which any number of requests wait. err is set before done is closed.
type read struct {
	done chan struct{}
	err  error
}

// view is what the reads so far have found. It does not change once it is published.
type view struct {
	named sets.Set[string]
	// expiries has the paths that are accepted for a while although they may not be named.
	expiries expiries
	// plainIn has, sorted, the configurations that name a plain path.
	plainIn []string
}

// NewGate returns a Gate that answers once it runs.
func NewGate(client *informers.Client, opts Options) *Gate {
	resources := configResources(client)
	return newGate(opts, func(ctx context.Context, sel informers.Selection, visit func(*config)) error {
		for _, resource := range resources {
			if _, err := resource.Each(ctx, sel, visit); err != nil {
				return fmt.Errorf("listing %s: %w", resource, err)
			}
		}
		return nil
	})
}

func newGate(opts Options, list listFunc) *Gate {
	g := &Gate{opts: opts, list: list, wake: make(chan struct{}, 1)}
	g.view.Store(&view{})
	g.next.Store(&read{done: make(chan struct{})})
	return g
}

// Accepts says no only after a read that began after it was called, and returns an error if there was no such read.
func (g *Gate) Accepts(ctx context.Context, path string) (bool, error) {
	if g.view.Load().accepts(path, time.Now()) {
		return true, nil
	}
	next := g.next.Load()
	g.Refresh()
	select {
	case <-next.done:
		return g.view.Load().accepts(path, time.Now()), next.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// Open reports whether a caller needs no token for one of the routes.
func (g *Gate) Open() bool {
	current, now := g.view.Load(), time.Now()
	return slices.ContainsFunc(routes(), func(route string) bool { return current.accepts(route, now) })
}

// Refresh asks for a read, and does not wait for it.
func (g *Gate) Refresh() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

// Run reads until ctx ends: when asked, and now and then to notice that a path is no longer named.
func (g *Gate) Run(ctx context.Context) {
	limiter := flowcontrol.NewTokenBucketRateLimiter(readsPerSecond, readBurst)
	for limiter.Wait(ctx) == nil {
		current := g.next.Swap(&read{done: make(chan struct{})})
		current.err = g.read(ctx)
		close(current.done)
		select {
		case <-g.wake:
		case <-time.After(g.opts.grace()):
		case <-ctx.Done():
		}
	}
}

// configs returns every configuration. Without the right to list them all, as under an older chart's roles, it reads
// ours by name, and goes by what it last saw of the others.
func (g *Gate) configs(ctx context.Context) ([]*config, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var all []*config
	keep := func(c *config) { all = append(all, c) }
	err := g.list(ctx, informers.Selection{}, keep)
	if informers.IsMissingPermission(err) {
		all = slices.Clone(g.others)
		err = g.list(ctx, informers.Named("", g.opts.ConfigName), keep)
	}
	if err != nil {
		return nil, err
	}
	g.others = slices.DeleteFunc(slices.Clone(all), func(c *config) bool { return c.Name == g.opts.ConfigName })
	return all, nil
}

// read leaves the view as it is if it fails.
func (g *Gate) read(ctx context.Context) error {
	configs, err := g.configs(ctx)
	if err != nil {
		return err
	}
	before, after := g.view.Load(), &view{named: sets.New[string](), expiries: expiries{}}
	plainIn := sets.New[string]()
	for _, c := range configs {
		for _, hook := range c.Webhooks {
			path := g.opts.pathOf(hook)
			if path == "" {
				continue
			}
			after.named.Insert(path)
			if isPlain(path) {
				plainIn.Insert(c.Name)
			}
		}
		if c.Name == g.opts.ConfigName {
			for path, until := range c.expiries() {
				after.expiries.extend(path, until)
			}
		}
	}
	after.plainIn = sets.List(plainIn)
	after.inherit(before, time.Now(), g.opts.grace())
	g.view.Store(after)

	if len(after.plainIn) > 0 && !slices.Equal(before.plainIn, after.plainIn) {
		klog.FromContext(ctx).Info("Any caller can send reviews while a webhook configuration names a path with no token",
			"configurations", after.plainIn)
	}
	return nil
}

// inherit keeps what an earlier view accepted for the grace at most, since a deleted configuration leaves no annotation.
func (v *view) inherit(before *view, now time.Time, grace time.Duration) {
	for path := range before.named.Difference(v.named) {
		v.expiries.extend(path, now.Add(grace))
	}
	for path, until := range before.expiries.within(now, grace) {
		v.expiries.extend(path, until)
	}
}

// accepts takes as long for a path that is nearly right as for any other of its length.
func (v *view) accepts(path string, now time.Time) bool {
	found := 0
	for known := range v.named {
		found |= subtle.ConstantTimeCompare([]byte(known), []byte(path))
	}
	for known, until := range v.expiries {
		if now.Before(until) {
			found |= subtle.ConstantTimeCompare([]byte(known), []byte(path))
		}
	}
	return found == 1
}
