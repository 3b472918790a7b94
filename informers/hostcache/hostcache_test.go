package hostcache

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// fakeAPI serves some resources, and answers 404 for the others. Its watches stay silent.
type fakeAPI struct {
	mu sync.Mutex
	// items has the JSON of each resource's objects, by "version/resource".
	items   map[string]string
	watches map[string]*io.PipeWriter
}

func (a *fakeAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	resource := path.Base(path.Dir(r.URL.Path)) + "/" + path.Base(r.URL.Path)
	items, served := a.items[resource]
	switch {
	case !served:
		return &http.Response{StatusCode: http.StatusNotFound, Body: io.NopCloser(strings.NewReader("404 page not found"))}, nil
	case r.URL.Query().Get("timeoutSeconds") == "1": // the brief watch that looks for a stuck one
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	case r.URL.Query().Has("watch"):
		var silent *io.PipeReader
		silent, a.watches[resource] = io.Pipe()
		context.AfterFunc(r.Context(), func() { _ = silent.Close() })
		return &http.Response{StatusCode: http.StatusOK, Body: silent}, nil
	}
	list := `{"metadata":{"resourceVersion":"7"},"items":[` + items + `]}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(list))}, nil
}

// remove stops serving a resource, and ends its watch.
func (a *fakeAPI) remove(resource string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.items, resource)
	_ = a.watches[resource].Close()
}

func withCaches(t *testing.T, kinds []hosts.Kind, items map[string]string, test func(*testing.T, *fakeAPI, *Caches)) {
	synctest.Test(t, func(t *testing.T) {
		api := &fakeAPI{items: items, watches: map[string]*io.PipeWriter{}}
		client, err := informers.NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: api})
		if err != nil {
			t.Fatal(err)
		}
		caches := New(client, Config{Rules: hosts.Rules{Kinds: kinds}})
		ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), klog.Logger{}))
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()
		required, optional := caches.Informers()
		for _, informer := range append(required, optional...) {
			wg.Go(func() { informer.Run(ctx) })
		}
		time.Sleep(time.Minute)
		test(t, api, caches)
	})
}

const oneRoute = `{"metadata":{"namespace":"n","name":"a"},"spec":{"hostnames":["x"]}}`

func TestAnAPIThatIsNotServedIsEmptyOnlyOnceThatHasLasted(t *testing.T) {
	kinds := []hosts.Kind{hosts.HTTPRoute, hosts.TLSRoute}
	withCaches(t, kinds, map[string]string{"v1/httproutes": oneRoute}, func(t *testing.T, api *fakeAPI, caches *Caches) {
		ctx := t.Context()
		if err := caches.Await(ctx, hosts.HTTPRoute); err != nil || caches.Epoch() == 0 || caches.Await(ctx, hosts.TLSRoute) == nil {
			t.Fatalf("a kind that was never installed must hold up only its own requests: %v", err)
		}

		api.remove("v1/httproutes") // no other watch is open to rule a restore out
		time.Sleep(5 * time.Second)
		_, lookupErr := caches.Lookup(ctx, hosts.HTTPRoute, "n", "a")
		_, versionErr := caches.CurrentVersion(ctx, hosts.HTTPRoute)
		listErr := caches.EachVersion(ctx, hosts.HTTPRoute, func(string) {})
		if lookupErr == nil || versionErr == nil || listErr == nil || caches.Epoch() != 0 || len(byHost(caches, "x")) != 1 {
			t.Error("the first 404 passed for the end of the objects")
		}

		time.Sleep(removedAfter + time.Second)
		_, lookupErr = caches.Lookup(ctx, hosts.HTTPRoute, "n", "a")
		version, versionErr := caches.CurrentVersion(ctx, hosts.HTTPRoute)
		if lookupErr != nil || versionErr != nil || version != "" || caches.Epoch() == 0 || len(byHost(caches, "x")) != 0 {
			t.Errorf("a kind that has been removed is still waited for: %v, %v", lookupErr, versionErr)
		}
		if version := caches.Version(hosts.HTTPRoute); version != "7" {
			t.Errorf("at version %s it would pass the floor of objects that come with the API's return", version)
		}
	})
}

func TestAKindThatLosesItsAPIAloneHoldsUpNoOther(t *testing.T) {
	items := map[string]string{"v1/httproutes": oneRoute, "v1/ingresses": ""}
	withCaches(t, []hosts.Kind{hosts.Ingress, hosts.HTTPRoute}, items, func(t *testing.T, api *fakeAPI, caches *Caches) {
		api.remove("v1/httproutes")
		synctest.Wait()
		if err := caches.Await(t.Context(), hosts.Ingress); err != nil || caches.Epoch() == 0 || len(byHost(caches, "x")) != 1 {
			t.Errorf("Ingresses wait, or the route has lost its host: %v", err)
		}
	})
}

func TestAnOlderVersionCounts(t *testing.T) {
	withCaches(t, []hosts.Kind{hosts.TLSRoute}, map[string]string{"v1alpha2/tlsroutes": oneRoute},
		func(t *testing.T, _ *fakeAPI, c *Caches) {
			if version, err := c.CurrentVersion(t.Context(), hosts.TLSRoute); version != "7" || c.Epoch() == 0 || len(byHost(c, "x")) != 1 {
				t.Errorf("the route is not cached, or cannot be read live: %v", err)
			}
		})
}

func TestALargeObjectIsFoundByEachOfItsHosts(t *testing.T) {
	const count = 300
	var ingresses, rules []string
	for i := range count {
		rules = append(rules, fmt.Sprintf(`{"host":"host-%d"}`, i))
		ingresses = append(ingresses, fmt.Sprintf(`{"metadata":{"namespace":"n","name":"a%d"},"spec":{"rules":[%s]}}`, i, rules[i]))
	}
	ingresses = append(ingresses, `{"metadata":{"namespace":"m","name":"large"},"spec":{"rules":[`+strings.Join(rules, ",")+`]}}`)
	items := map[string]string{"v1/ingresses": strings.Join(ingresses, ",")}
	withCaches(t, []hosts.Kind{hosts.Ingress}, items, func(t *testing.T, _ *fakeAPI, caches *Caches) {
		for i := range count {
			if got := byHost(caches, fmt.Sprint("host-", i)); len(got) != 2 {
				t.Fatalf("host %d has the holders %v", i, got)
			}
		}
		if caches.Spent("n") != 0 || caches.Spent("m") != count-1 {
			t.Errorf("the namespaces have spent %d and %d", caches.Spent("n"), caches.Spent("m"))
		}
	})
}

func byHost(caches *Caches, host string) []*hosts.Object {
	return caches.Rules().Finder(caches.Index()).Find(host)
}
