package informers

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func proxyInformer(client *Client) *Informer[index.Route] {
	gvr := schema.GroupVersionResource{Group: "projectcontour.io", Version: "v1", Resource: "httpproxies"}
	return NewInformer(NewResource[index.Route](client, gvr), Selection{}, nil)
}

func TestJobsShareAnInformerAndKeepTheirIndexes(t *testing.T) {
	api := NewResource[index.Route](&Client{}, index.RouteResource())
	first := Shared(api, Indexes[index.Route]{"name": func(r *index.Route) []string { return []string{r.Name} }})
	second := Shared(api, Indexes[index.Route]{"name": nil, "host": func(r *index.Route) []string { return r.Hosts }})
	if err := first.shared.GetIndexer().Add(entry[index.Route]{&index.Route{Meta: index.Meta{Name: "a"}, Hosts: []string{"x"}}}); err != nil {
		t.Fatal(err)
	}
	if first != second || len(first.ByIndex("name", "a")) != 1 || len(second.ByIndex("host", "x")) != 1 {
		t.Error("the two do not see one object by both indexes")
	}
}

// A real API server cannot be made to do this: it always ends a watch at its time-out.
func TestAWatchThatNeverEndsIsOpenedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var watches atomic.Int64
		client, err := NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			body := io.NopCloser(strings.NewReader(twoProxies))
			if r.URL.Query().Has("watch") {
				watches.Add(1)
				body, _ = io.Pipe()
			}
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(klog.NewContext(t.Context(), klog.Logger{}), 11*time.Minute)
		defer cancel()
		proxies := proxyInformer(client)
		proxies.Run(ctx)
		if watches.Load() < 2 || proxies.Len() != 2 {
			t.Errorf("it opened %d watches, and has %d objects", watches.Load(), proxies.Len())
		}
	})
}
