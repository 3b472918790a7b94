package informers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

// fakeAPI serves the same objects for every resource, two to a page, and watches that stay silent.
type fakeAPI struct {
	mu      sync.Mutex
	version int
	names   []string
	down    bool
	// hang is how many of the next lists get no answer.
	hang int
	// probed is what a second, brief watch gets before it ends, or with "stuck" that it does not end.
	probed  string
	lists   int
	watches map[string]*io.PipeWriter
}

func (f *fakeAPI) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	query := r.URL.Query()
	body, writer := io.Pipe()
	context.AfterFunc(r.Context(), func() { _ = writer.CloseWithError(r.Context().Err()) })
	switch {
	case f.down:
		return nil, errors.New("the API server is down")
	case query.Get("timeoutSeconds") == "1" && f.probed == "stuck":
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	case query.Get("timeoutSeconds") == "1":
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(f.probed))}, nil
	case query.Has("watch"):
		if _, err := strconv.Atoi(query.Get("resourceVersion")); err != nil {
			return nil, err
		}
		f.watches[path.Base(r.URL.Path)] = writer
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	case f.hang > 0:
		f.hang--
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	case query.Get("limit") != "1" && !query.Has("continue"):
		f.lists++
	}
	from, _ := strconv.Atoi(query.Get("continue"))
	var items []string
	for _, name := range f.names[from:min(from+2, len(f.names))] {
		items = append(items, fmt.Sprintf(`{"metadata":{"name":%q,"resourceVersion":"1"}}`, name))
	}
	next := ""
	if from+2 < len(f.names) {
		next = strconv.Itoa(from + 2)
	}
	text := fmt.Sprintf(`{"metadata":{"resourceVersion":"%d","continue":%q},"items":[%s]}`, f.version, next, strings.Join(items, ","))
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(text))}, nil
}

// withInformers runs a test on two informers of one client, of which it may end the first one's watch.
func withInformers(t *testing.T, api *fakeAPI, test func(t *testing.T, first, second *Informer[index.Route], endWatch func())) {
	synctest.Test(t, func(t *testing.T) {
		api.version, api.names, api.watches = 100, []string{"a", "b", "c", "d", "e"}, map[string]*io.PipeWriter{}
		client, err := NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: api})
		if err != nil {
			t.Fatal(err)
		}
		first, second := proxyInformer(client), NewInformer(NewResource[index.Route](client, index.RouteResource()), Selection{}, nil)
		ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), klog.Logger{}))
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()
		wg.Go(func() { first.Run(ctx) })
		wg.Go(func() { second.Run(ctx) })
		time.Sleep(2 * time.Minute)
		test(t, first, second, func() {
			api.set(func() { _ = api.watches["httpproxies"].Close() })
			synctest.Wait()
		})
	})
}

func wantCached(t *testing.T, i *Informer[index.Route], version string, want ...string) {
	t.Helper()
	var names []string
	for _, p := range i.List() {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	if !cmp.Equal(names, want) || i.Version() != version || i.Err() != nil || i.Epoch() == 0 {
		t.Errorf("%s has %q at version %q in epoch %d, error %v; want %q at %s", i.Resource(), names, i.Version(), i.Epoch(), i.Err(), want, version)
	}
}

func TestAListIsPagedAndHasADeadline(t *testing.T) {
	withInformers(t, &fakeAPI{hang: 2}, func(t *testing.T, first, _ *Informer[index.Route], _ func()) {
		wantCached(t, first, "100", "a", "b", "c", "d", "e")
	})
}

func TestAWatchThatMerelyEndsCostsNoList(t *testing.T) {
	api := &fakeAPI{}
	withInformers(t, api, func(t *testing.T, first, _ *Informer[index.Route], endWatch func()) {
		before := first.Epoch()
		endWatch()
		if api.lists != 2 || first.Epoch() <= before {
			t.Errorf("%d lists, and the epoch went from %d to %d", api.lists, before, first.Epoch())
		}
	})
}

func TestOneInformerThatSeesARestoreMakesAllList(t *testing.T) {
	api := &fakeAPI{}
	withInformers(t, api, func(t *testing.T, first, second *Informer[index.Route], endWatch func()) {
		api.set(func() { api.version, api.names = 50, []string{"old"} })
		endWatch()
		for _, i := range []*Informer[index.Route]{first, second} {
			if !errors.Is(i.Err(), errRestored) || i.Epoch() != 0 {
				t.Errorf("%s is in epoch %d with error %v", i.Resource(), i.Epoch(), i.Err())
			}
		}
		time.Sleep(5 * time.Second)
		wantCached(t, first, "50", "old")
		wantCached(t, second, "50", "old")
		if api.lists != 4 {
			t.Errorf("%d lists, want two for each", api.lists)
		}
	})
}

// The restored cluster may have passed the cache's version by the time that it answers.
func TestAnOutageIsFollowedByAList(t *testing.T) {
	api := &fakeAPI{}
	withInformers(t, api, func(t *testing.T, first, _ *Informer[index.Route], endWatch func()) {
		api.set(func() { api.down = true })
		endWatch()
		if time.Sleep(time.Minute); first.Err() != nil || first.Epoch() != 0 {
			t.Errorf("during the outage it is in epoch %d with error %v", first.Epoch(), first.Err())
		}
		api.set(func() { api.down, api.names = false, nil })
		time.Sleep(5 * time.Second)
		wantCached(t, first, "100")
	})
}

func TestRelist(t *testing.T) {
	api := &fakeAPI{}
	withInformers(t, api, func(t *testing.T, first, second *Informer[index.Route], _ func()) {
		api.set(func() { api.version, api.names = 200, []string{"new"} })
		first.Relist()
		time.Sleep(5 * time.Second)
		wantCached(t, first, "200", "new")
		wantCached(t, second, "100", "a", "b", "c", "d", "e")
	})
}

func TestOnlyAStuckWatchIsListedAfresh(t *testing.T) {
	const bookmark = `{"type":"BOOKMARK","object":{}}`
	for name, test := range map[string]struct {
		probed        string
		moves, listed bool
	}{
		"nothing has happened":       {probed: bookmark},
		"its version is forgotten":   {probed: `{"type":"ERROR","object":{"code":410}}`},
		"it has missed a change":     {probed: bookmark + `{"type":"DELETED","object":{}}`, listed: true},
		"it is behind, and moves":    {probed: `{"type":"ADDED","object":{}}`, moves: true},
		"the second watch is silent": {probed: "stuck", listed: true},
	} {
		t.Run(name, func(t *testing.T) {
			api := &fakeAPI{}
			withInformers(t, api, func(t *testing.T, first, _ *Informer[index.Route], _ func()) {
				before := first.Epoch()
				var watch io.Writer
				api.set(func() { api.probed, watch = test.probed, api.watches["httpproxies"] })
				for second := range 25 {
					if test.moves && second%5 == 0 {
						_, _ = fmt.Fprintf(watch, `{"type":"MODIFIED","object":{"metadata":{"name":"a","resourceVersion":"%d"}}}`, 101+second)
					}
					time.Sleep(time.Second)
				}
				if listed := first.Epoch() != before; listed != test.listed {
					t.Errorf("listed afresh: %t", listed)
				}
			})
		})
	}
}
