package informers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestHostsThatShareAnIndexValueStayApart(t *testing.T) {
	const count = 5000 // more than there are values
	proxies := NewProxies(&Client{})
	for i := range count {
		proxy := &index.Proxy{Meta: index.Meta{Name: fmt.Sprint(i)}, FQDN: fmt.Sprint("host-", i/2)}
		if err := proxies.shared.GetIndexer().Add(entry[index.Proxy]{proxy}); err != nil {
			t.Fatal(err)
		}
	}
	for i := range count / 2 {
		host := fmt.Sprint("host-", i)
		if got := proxies.ByFQDN(host); len(got) != 2 || got[0].FQDN != host || got[1].FQDN != host {
			t.Fatalf("%s has %d holders", host, len(got))
		}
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
		proxies := NewProxies(client)
		proxies.Run(ctx)
		if watches.Load() < 2 || proxies.Len() != 2 {
			t.Errorf("it opened %d watches, and has %d objects", watches.Load(), proxies.Len())
		}
	})
}
