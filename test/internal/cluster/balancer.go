package cluster

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Balancer stands in for a Service: it hands each new connection to the next endpoint, and leaves
// established connections alone when the endpoints change.
type Balancer struct {
	listener net.Listener

	mu        sync.Mutex
	endpoints []string
	next      int
	// conns has the endpoint of each open connection.
	conns map[net.Conn]string
}

// NewBalancer listens on a loopback port, with no endpoint yet.
func NewBalancer() (*Balancer, error) {
	listener, err := net.Listen("tcp", FreeAddress())
	if err != nil {
		return nil, err
	}
	b := &Balancer{listener: listener, conns: map[net.Conn]string{}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(conn)
		}
	}()
	return b, nil
}

// Address returns where it listens.
func (b *Balancer) Address() string { return b.listener.Addr().String() }

// SetEndpoint adds or removes an endpoint.
func (b *Balancer) SetEndpoint(address string, ready bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endpoints = slices.DeleteFunc(b.endpoints, func(e string) bool { return e == address })
	if ready {
		b.endpoints = append(b.endpoints, address)
	}
}

// Connections counts those that are open to an endpoint.
func (b *Balancer) Connections(address string) (count int) {
	b.each(func(conn *net.TCPConn) {
		if b.conns[conn] == address {
			count++
		}
	})
	return count
}

// Close stops listening and ends every connection.
func (b *Balancer) Close() {
	_ = b.listener.Close()
	b.each(func(conn *net.TCPConn) { _ = conn.Close() })
}

// Drain ends every connection, and waits until the API server has noticed and closed its side, so
// that it tries none of them again.
func (b *Balancer) Drain() {
	var draining []*net.TCPConn
	b.each(func(conn *net.TCPConn) {
		_ = conn.CloseWrite()
		draining = append(draining, conn)
	})
	_ = wait.PollUntilContextTimeout(context.Background(), time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		drained := true
		b.each(func(conn *net.TCPConn) { drained = drained && !slices.Contains(draining, conn) })
		return drained, nil
	})
}

func (b *Balancer) each(visit func(*net.TCPConn)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn := range b.conns {
		visit(conn.(*net.TCPConn))
	}
}

func (b *Balancer) forward(client net.Conn) {
	b.mu.Lock()
	endpoint := ""
	if len(b.endpoints) > 0 {
		b.next++
		endpoint = b.endpoints[b.next%len(b.endpoints)]
	}
	b.conns[client] = endpoint
	b.mu.Unlock()
	defer func() {
		_ = client.Close()
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.conns, client)
	}()
	if endpoint == "" {
		return
	}
	server, err := net.DialTimeout("tcp", endpoint, 5*time.Second)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
