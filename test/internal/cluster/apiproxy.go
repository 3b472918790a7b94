package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// jitterVariable names the longest random delay, such as 50ms, of each request and watch event of
// every replica. That widens the races that a quiet machine hides.
const jitterVariable = "HOSTWARDEN_JITTER"

// APIProxy stands between one replica and the API server, to record requests and to be a faulty link.
type APIProxy struct {
	server *httptest.Server
	jitter time.Duration

	mu       sync.Mutex
	requests []string
	// frozen maps a resource to a channel that is closed when it thaws.
	frozen map[string]chan struct{}
	// cut is the same for a resource, or "" for all, whose new requests get no answer either.
	cut   map[string]chan struct{}
	delay time.Duration
	// holds picks requests that never arrive.
	holds func(*http.Request) bool
}

func (c *Cluster) newAPIProxy() (*APIProxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, err
	}
	p := &APIProxy{frozen: map[string]chan struct{}{}, cut: map[string]chan struct{}{}}
	if text := os.Getenv(jitterVariable); text != "" {
		if p.jitter, err = time.ParseDuration(text); err != nil {
			return nil, fmt.Errorf("%s: %w", jitterVariable, err)
		}
	}
	quiet := log.New(io.Discard, "", 0)
	p.server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			p.record(r.In)
			p.holdBack(r.In)
			p.awaitOpen(r.In.Context(), p.cut, "", path.Base(r.In.URL.Path))
			p.dawdle()
		},
		ModifyResponse: func(resp *http.Response) error {
			if u := resp.Request.URL; u.Query().Has("watch") {
				resp.Body = freezable{resp.Body, resp.Request.Context(), p, path.Base(u.Path)}
			}
			p.beLate(resp.Request.Context())
			return nil
		},
	})
	p.server.Config.ErrorLog, p.server.EnableHTTP2 = quiet, true
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	p.server.StartTLS()
	return p, nil
}

func (p *APIProxy) record(r *http.Request) {
	if r.URL.Path == "/livez" || r.URL.Query().Get("timeoutSeconds") == "1" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
}

// Requests returns the requests so far, each as "METHOD /path?query". It leaves out those by which a replica tests its
// link and its watches, since they come by the clock.
func (p *APIProxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Writes returns those requests that are no GET.
func (p *APIProxy) Writes() []string {
	return slices.DeleteFunc(p.Requests(), func(r string) bool { return strings.HasPrefix(r, "GET ") })
}

// Freeze holds back the watch events of a resource, such as "httpproxies", until thaw is called. A replica notices
// that after ten seconds or more, and lists afresh.
func (p *APIProxy) Freeze(resource string) (thaw func()) { return p.shut(p.frozen, resource) }

// Cut is Freeze for a resource's lists as well, or with "" for every request. Nothing is refused, and nothing arrives.
func (p *APIProxy) Cut(resource string) (mend func()) { return p.shut(p.cut, resource) }

// Delay makes every answer, and each part of a watch, come late until it is called with 0.
func (p *APIProxy) Delay(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = delay
}

// Hold keeps the requests that a function picks from the API server, until the replica gives them up or is killed.
func (p *APIProxy) Hold(picks func(*http.Request) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds = picks
}

func (p *APIProxy) holdBack(r *http.Request) {
	p.mu.Lock()
	held := p.holds != nil && p.holds(r)
	p.mu.Unlock()
	if held {
		<-r.Context().Done()
	}
}

func (p *APIProxy) shut(gates map[string]chan struct{}, resource string) (open func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	opened := make(chan struct{})
	gates[resource] = opened
	return sync.OnceFunc(func() { close(opened) })
}

func (p *APIProxy) awaitOpen(request context.Context, gates map[string]chan struct{}, resources ...string) {
	for _, resource := range resources {
		p.mu.Lock()
		opened := gates[resource]
		p.mu.Unlock()
		if opened != nil {
			select {
			case <-opened:
			case <-request.Done():
			}
		}
	}
}

func (p *APIProxy) beLate(request context.Context) {
	p.mu.Lock()
	delay := p.delay
	p.mu.Unlock()
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-request.Done():
		}
	}
}

func (p *APIProxy) dawdle() {
	if p.jitter > 0 && rand.N(2) == 0 {
		time.Sleep(rand.N(p.jitter))
	}
}

func (p *APIProxy) close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

type freezable struct {
	io.ReadCloser
	request  context.Context
	proxy    *APIProxy
	resource string
}

func (f freezable) Read(buffer []byte) (int, error) {
	n, err := f.ReadCloser.Read(buffer)
	f.proxy.dawdle()
	f.proxy.beLate(f.request)
	f.proxy.awaitOpen(f.request, f.proxy.frozen, f.resource)
	f.proxy.awaitOpen(f.request, f.proxy.cut, "", f.resource)
	if f.request.Err() != nil {
		return 0, f.request.Err()
	}
	return n, err
}
