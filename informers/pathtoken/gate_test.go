package pathtoken

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
)

const listTime = 10 * time.Millisecond

// api answers a list with what it held when the list began.
type api struct {
	mu      sync.Mutex
	configs []*config
	err     error
	lists   int
}

func (a *api) store(err error, configs ...*config) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.configs, a.err = configs, err
}

func (a *api) list(_ context.Context, _ informers.Selection, visit func(*config)) error {
	a.mu.Lock()
	configs, err := a.configs, a.err
	a.lists++
	a.mu.Unlock()
	time.Sleep(listTime)
	for _, c := range configs {
		visit(c)
	}
	return err
}

func withGate(t *testing.T, test func(t *testing.T, a *api, g *Gate)) {
	synctest.Test(t, func(t *testing.T) {
		a := &api{}
		g := newGate(testOptions(), a.list)
		var wg sync.WaitGroup
		t.Cleanup(wg.Wait)
		wg.Go(func() { g.Run(klog.NewContext(t.Context(), klog.Logger{})) })
		synctest.Wait()
		test(t, a, g)
	})
}

func wantAccepted(t *testing.T, g *Gate, path string, want bool) {
	t.Helper()
	if got, err := g.Accepts(t.Context(), path); got != want || err != nil {
		t.Errorf("%s: got %v and error %v, want %v", path, got, err, want)
	}
}

func TestAListThatBeganEarlierRefusesNothing(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		a.store(nil, newConfig("ours", nil, "/v1/validate/new")) // while the first list is under way
		wantAccepted(t, g, "/v1/validate/new", true)
		wantAccepted(t, g, "/v1/validate", false)
	})
}

func TestAPathOutlivesItsConfigurationByTheGrace(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		a.store(nil, newConfig("by-hand", nil, "/v1/validate"))
		wantAccepted(t, g, "/v1/validate", true)
		a.store(nil)
		wantAccepted(t, g, "/v1/mutate", false)
		time.Sleep(59 * time.Second)
		wantAccepted(t, g, "/v1/mutate", false)
		wantAccepted(t, g, "/v1/validate", true)
		time.Sleep(time.Second)
		wantAccepted(t, g, "/v1/validate", false)
	})
}

func TestThePlainPathClosesUnasked(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		a.store(nil, newConfig("by-hand", nil, "/v1/validate"))
		wantAccepted(t, g, "/v1/validate", true)
		a.store(nil)
		open := g.Open()
		time.Sleep(2*time.Minute + time.Second)
		if !open || g.Open() {
			t.Errorf("open: at first %v, and then %v", open, g.Open())
		}
	})
}

func TestOnlyOurAnnotationCounts(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		soon := time.Now().Add(30 * time.Second)
		a.store(nil, newConfig("ours", expiries{"/v1/validate/old": soon}), newConfig("other", expiries{"/v1/validate": soon}))
		wantAccepted(t, g, "/v1/validate/old", true)
		wantAccepted(t, g, "/v1/validate", false)
		time.Sleep(30 * time.Second)
		wantAccepted(t, g, "/v1/validate/old", false)
	})
}

func TestAFailedListChangesNothing(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		a.store(nil, newConfig("ours", nil, "/v1/validate/a"))
		wantAccepted(t, g, "/v1/validate/a", true)
		a.store(errors.New("away"))
		time.Sleep(time.Hour)
		wantAccepted(t, g, "/v1/validate/a", true)
		if accepted, err := g.Accepts(t.Context(), "/v1/validate"); accepted || err == nil {
			t.Errorf("got %v and error %v, want an error", accepted, err)
		}
	})
}

func TestStrangersShareTheirLists(t *testing.T) {
	withGate(t, func(t *testing.T, a *api, g *Gate) {
		const seconds = 10
		end := time.Now().Add(seconds * time.Second)
		var strangers sync.WaitGroup
		for range 100 {
			strangers.Go(func() {
				for time.Now().Before(end) {
					wantAccepted(t, g, "/v1/validate", false)
				}
			})
		}
		strangers.Wait()
		a.mu.Lock()
		defer a.mu.Unlock()
		if most := readBurst + readsPerSecond*(seconds+1); a.lists > most {
			t.Errorf("%d lists, want at most %d", a.lists, most)
		}
	})
}
