package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"k8s.io/klog/v2"
)

// Server is the HTTPS side of hostwarden.
type Server struct {
	Validators Routes
	Mutators   Routes
	// Budgets have a path of their own, since their webhook fails open, and may be for a kind that has a validator too.
	Budgets Routes
	// Readyz answers /readyz, which needs no client certificate.
	Readyz  http.Handler
	Observe Observer
	// Certificate is asked at every handshake.
	Certificate func() (*tls.Certificate, error)
	// ClientCAs, if set, gives the authorities of which the review routes demand a certificate.
	ClientCAs func() *x509.CertPool
	// AcceptsPath, if set, says whether a path is one that only an API server would know. It may have to wait.
	AcceptsPath func(ctx context.Context, path string) (bool, error)
	// Draining is closed when the process is about to stop. From then on each answer closes its
	// connection, so that the API server moves to other replicas before we stop listening.
	Draining <-chan struct{}
	// Ready hears each time that the replica turns ready or unready. The API server keeps its connections to a pod that
	// has left the Service, so an unready replica keeps none open beyond an answer.
	Ready <-chan bool
}

// Serve answers until ctx ends, and then finishes the reviews that are in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	logger := klog.FromContext(ctx)
	var protocols http.Protocols
	// The API server speaks HTTP/1.1 to a Service anyway, and with it a connection is one review.
	protocols.SetHTTP1(true)
	conns := newConnections(maxConnections)
	server := &http.Server{
		Handler:           s.handler(),
		TLSConfig:         s.tlsConfig(),
		Protocols:         &protocols,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      maxTimeout + 5*time.Second,
		// Longer than the API server's 90 s, so that it is the one to close an idle connection.
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 16 << 10,
		ConnState:      conns.track,
		ConnContext:    conns.context,
		BaseContext:    func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ErrorLog:       log.New(connectionLog{logger}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	for ctx.Err() == nil {
		select {
		case err := <-failed:
			return err
		case ready := <-s.Ready:
			server.SetKeepAlivesEnabled(ready)
		case <-ctx.Done():
		}
	}
	finish, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxTimeout)
	defer cancel()
	if err := server.Shutdown(finish); err != nil {
		return errors.Join(err, server.Close())
	}
	return nil
}

func (s *Server) handler() http.Handler {
	shared := &limits{}
	mux := http.NewServeMux()
	validate := s.guard(reviewHandler{routes: s.Validators, limits: shared, observe: s.Observe})
	mutate := s.guard(reviewHandler{routes: s.Mutators, limits: shared, observe: s.Observe, mutating: true})
	weigh := s.guard(reviewHandler{routes: s.Budgets, limits: shared, observe: s.Observe})
	for _, suffix := range []string{"", "/{token}"} {
		mux.Handle("POST /v1/validate"+suffix, validate)
		mux.Handle("POST /v1/mutate"+suffix, mutate)
		mux.Handle("POST /v1/budget"+suffix, weigh)
	}
	mux.Handle("GET /readyz", s.Readyz)
	return mux
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-s.Draining:
			w.Header().Set("Connection", "close")
		default:
		}
		if s.ClientCAs != nil && (r.TLS == nil || len(r.TLS.VerifiedChains) == 0) {
			http.Error(w, "this route needs a client certificate from the authority in --client-ca-file", http.StatusUnauthorized)
			return
		}
		if failure := s.checkPath(r); failure != nil {
			// The path stays out of the log, since it may be a token that is nearly right.
			klog.FromContext(r.Context()).V(2).Info("Rejected a request", "status", failure.status, "from", r.RemoteAddr)
			w.Header().Set("Connection", "close") // or net/http would read the body before it answers
			failure.write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkPath comes before the body is read, so a stranger takes none of the room for reviews.
func (s *Server) checkPath(r *http.Request) *httpFailure {
	if s.AcceptsPath == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), budget(r.URL.Query().Get("timeout")))
	defer cancel()
	switch accepted, err := s.AcceptsPath(ctx, r.URL.Path); {
	case accepted:
		return nil
	case err != nil:
		klog.FromContext(ctx).V(2).Info("Could not check a path", "reason", err)
		return &httpFailure{http.StatusServiceUnavailable, "hostwarden cannot read its webhook configurations; try again"}
	default:
		return &httpFailure{http.StatusForbidden, "no webhook configuration names this path; only an API server may send reviews"}
	}
}

func (s *Server) tlsConfig() *tls.Config {
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.Certificate() },
	}
	if s.ClientCAs != nil {
		base := config.Clone()
		base.ClientAuth = tls.VerifyClientCertIfGiven
		config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
			current := base.Clone()
			current.ClientCAs = s.ClientCAs()
			return current, nil
		}
	}
	return config
}

// connectionLog takes net/http's complaints. A port scan causes them, so they are not level 0.
type connectionLog struct{ logger klog.Logger }

func (c connectionLog) Write(line []byte) (int, error) {
	message := strings.TrimSpace(string(line))
	if strings.HasPrefix(message, "http: panic") {
		c.logger.Error(nil, "Handler panicked", "details", message)
	} else {
		c.logger.V(2).Info("Connection failed", "reason", message)
	}
	return len(line), nil
}
