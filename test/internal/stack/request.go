package stack

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Request is sent exactly as it is written, where a client would mend it.
type Request struct {
	Method, Target, Host string
	// Port is the listener's. With an SNI the request goes over TLS.
	Port int
	SNI  string
	// Key is sent as a bearer token, unless it is empty.
	Key string
	// Headers are more lines, each "Name: value".
	Headers []string
}

// String returns the request as a case spells it.
func (r Request) String() string {
	text := fmt.Sprintf("%s %s Host=%s port=%d", r.Method, r.Target, r.Host, r.Port)
	if r.SNI != "" {
		text += " sni=" + r.SNI
	}
	if r.Key != "" {
		text += " key=" + r.Key
	}
	for _, header := range r.Headers {
		text += " " + strings.Replace(header, ": ", "=", 1)
	}
	return text
}

// With returns the request with another API key, or with "" none.
func (r Request) With(key string) Request {
	r.Key = key
	return r
}

// Answer is what a client gets.
type Answer struct {
	// Status is 0 if the connection failed, and Failure then says how.
	Status  int
	Failure string
	// Backend is the namespace/name of the one that answered, if any, and Host and Path are what it was asked for.
	Backend, Host, Path string
	// Location and GRPCStatus are those headers.
	Location, GRPCStatus string
}

// String returns the answer as a case matches it, such as "200 shop/web /cart".
func (a Answer) String() string {
	parts := []string{fmt.Sprint(a.Status), a.Failure, a.Backend, a.Path, a.Location}
	if a.GRPCStatus != "" {
		parts = append(parts, "grpc-status="+a.GRPCStatus)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Send sends a request on a new connection, since a listener that is being drained keeps its old rules.
func (s *Stack) Send(r Request) Answer {
	resp, err := s.exchange(r)
	if err != nil {
		return Answer{Failure: err.Error()}
	}
	_ = resp.Body.Close()
	header := resp.Header.Get
	return Answer{
		Status: resp.StatusCode, Backend: header(backendHeader), Host: header(hostHeader), Path: header(pathHeader),
		Location: header("Location"), GRPCStatus: header("Grpc-Status"),
	}
}

// Address returns where Envoy serves a listener's port.
func (s *Stack) Address(port int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprint("127.0.0.1:", cmp.Or(s.ports[port], port))
}

func (s *Stack) exchange(r Request) (*http.Response, error) {
	connection, err := net.Dial("tcp", s.Address(r.Port))
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	if err := connection.SetDeadline(time.Now().Add(20 * time.Second)); err != nil {
		return nil, err
	}
	if r.SNI != "" {
		// The tests are about where a request goes, so one made-up certificate serves every name.
		connection = tls.Client(connection, &tls.Config{ServerName: r.SNI, InsecureSkipVerify: true})
	}
	lines := append([]string{r.Method + " " + r.Target + " HTTP/1.1", "Host: " + r.Host, "Connection: close"}, r.Headers...)
	if r.Key != "" {
		lines = append(lines, "Authorization: Bearer "+r.Key)
	}
	if _, err := connection.Write([]byte(strings.Join(lines, "\r\n") + "\r\n\r\n")); err != nil {
		return nil, err
	}
	return http.ReadResponse(bufio.NewReader(connection), nil)
}
