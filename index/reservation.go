package index

import (
	"errors"
	"time"
)

// Want is a request to give an HTTPProxy a key that it did not have.
type Want struct {
	Proxy *Proxy
	// OldVersion is the resourceVersion that an update replaces, and empty for a create.
	OldVersion string
	DryRun     bool
}

// Obstacle is why a Want is refused. Exactly one of Holder and Pending is set.
type Obstacle struct {
	// Holder is a stored HTTPProxy with the key.
	Holder *Proxy
	// Pending is an HTTPProxy that was admitted with the key and is not known to be stored.
	Pending *Proxy
	// Remaining is how long the reservation of Pending still lasts.
	Remaining time.Duration
}

// ErrTooManyPending says that a reservation was refused for lack of room, which passes.
var ErrTooManyPending = errors.New("too many reservations are pending")
