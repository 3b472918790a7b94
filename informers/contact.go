package informers

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pingInterval = 2 * time.Second
	// maxSilence is as long as a review waits by default, so a replica with a slower link can answer no new host.
	maxSilence = 10 * time.Second
)

// Contact tells whether the API server answers. A watch cannot: one whose link is cut looks like one with no news.
type Contact struct {
	client *Client

	mu sync.Mutex
	// answeredAt is when a ping was last answered, and failure why the latest was not.
	answeredAt time.Time
	failure    error
}

// NewContact returns a Contact that is in error until it runs.
func NewContact(client *Client) *Contact { return &Contact{client: client} }

// Run pings until ctx ends.
func (c *Contact) Run(ctx context.Context) { wait.UntilWithContext(ctx, c.ping, pingInterval) }

// ping asks for /livez, which the API server exempts from its queues. A refusal is an answer too.
func (c *Contact) ping(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	err := c.client.rest.Get().AbsPath("/livez").MaxRetries(0).Do(ctx).Error()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = err
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsTooManyRequests(err) {
		c.answeredAt, c.failure = time.Now(), nil
	}
}

// Err is nil if the API server has answered lately.
func (c *Contact) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case time.Since(c.answeredAt) < maxSilence:
		return nil
	case c.failure != nil:
		return fmt.Errorf("no answer in the last %s: %w", maxSilence, c.failure)
	}
	return fmt.Errorf("no answer in the last %s", maxSilence)
}
