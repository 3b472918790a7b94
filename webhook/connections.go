package webhook

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// maxConnections is twice maxReviews, so that at the limit some connection is always just waiting.
const maxConnections = 2 * maxReviews

// connections bounds the open connections. At the limit it closes the one that has kept us waiting
// longest, so that stalled clients cannot lock the API server out.
type connections struct {
	limit int

	mu sync.Mutex
	// open has an entry for every connection: its place in waiting, or nil during a review.
	open    map[net.Conn]*list.Element
	waiting list.List
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]*list.Element{}}
}

// track is an http.Server's ConnState hook.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.open[conn]
	switch {
	case state == http.StateClosed || state == http.StateHijacked:
		c.forget(conn)
	case state == http.StateNew || known:
		c.forget(conn)
		c.open[conn] = c.waiting.PushBack(conn)
	}
	if len(c.open) > c.limit {
		oldest := c.waiting.Front().Value.(net.Conn)
		c.forget(oldest)
		if secured, ok := oldest.(*tls.Conn); ok {
			oldest = secured.NetConn() // a TLS goodbye could block on a client that does not read
		}
		_ = oldest.Close()
	}
}

func (c *connections) forget(conn net.Conn) {
	if place := c.open[conn]; place != nil {
		c.waiting.Remove(place)
	}
	delete(c.open, conn)
}

type protectKey struct{}

// context is an http.Server's ConnContext hook, and lets a handler call protectConnection.
func (c *connections) context(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, protectKey{}, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if place := c.open[conn]; place != nil {
			c.waiting.Remove(place)
			c.open[conn] = nil
		}
	})
}

// protectConnection keeps a request's connection from being closed for room until it is answered.
func protectConnection(ctx context.Context) {
	if protect, ok := ctx.Value(protectKey{}).(func()); ok {
		protect()
	}
}
