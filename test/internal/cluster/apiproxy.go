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
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// jitterVariable names the longest random delay, such as 50ms, of each request and watch event of
// every replica. That widens the races that a quiet machine hides.
const jitterVariable = "HOSTWARDEN_JITTER"

// APIProxy stands between one replica and the API server, to record requests and to freeze watches.
type APIProxy struct {
	server *httptest.Server
	jitter time.Duration

	mu       sync.Mutex
	requests []string
	// frozen maps a resource to a channel that is closed when it thaws.
	frozen map[string]chan struct{}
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
	p := &APIProxy{frozen: map[string]chan struct{}{}}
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
			p.mu.Lock()
			p.requests = append(p.requests, r.In.Method+" "+r.In.URL.RequestURI())
			p.mu.Unlock()
			p.dawdle()
		},
		ModifyResponse: func(resp *http.Response) error {
			if u := resp.Request.URL; u.Query().Has("watch") {
				resp.Body = freezable{resp.Body, resp.Request.Context(), p, u.Path[strings.LastIndexByte(u.Path, '/')+1:]}
			}
			return nil
		},
	})
	p.server.Config.ErrorLog, p.server.EnableHTTP2 = quiet, true
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	p.server.StartTLS()
	return p, nil
}

// Requests returns the requests so far, each as "METHOD /path?query".
func (p *APIProxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Writes returns those requests that are no GET.
func (p *APIProxy) Writes() []string {
	return slices.DeleteFunc(p.Requests(), func(r string) bool { return strings.HasPrefix(r, "GET ") })
}

// Freeze holds back the watch events of a resource, such as "httpproxies", until thaw is called.
func (p *APIProxy) Freeze(resource string) (thaw func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	thawed := make(chan struct{})
	p.frozen[resource] = thawed
	return sync.OnceFunc(func() { close(thawed) })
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
	f.proxy.mu.Lock()
	thawed := f.proxy.frozen[f.resource]
	f.proxy.mu.Unlock()
	if thawed != nil {
		select {
		case <-thawed:
		case <-f.request.Done():
			return 0, f.request.Err()
		}
	}
	return n, err
}
