package hosts

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

var (
	// ErrTooManyPending says that a reservation was refused for lack of room, which passes.
	ErrTooManyPending = errors.New("too many reservations are pending")
	// ErrDoneWithout says that a kind is not enforced for lack of a permission. It is never one that --host-kinds lists.
	ErrDoneWithout = errors.New("the job goes on without it")
)

// Want is a request to give an object keys that it did not have. It gets all of them or none.
type Want struct {
	Object *Object
	// Keys are sorted.
	Keys []Key
	// OldVersion is the resourceVersion that an update replaces.
	OldVersion string
	// Create asks for Outcome.Exists if the object's name is taken.
	Create bool
	DryRun bool
	// Lenient is for a namespace that is only warned. Only the objects of enforced namespaces are in its way.
	Lenient bool
	// Strict is for a warning, for which an object that is outside its grant is in the way too.
	Strict bool
}

// Outcome is the answer to a Want. At most one of Exists, Holders, Pending and Partner is set.
type Outcome struct {
	// Exists says that an object of the name is stored.
	Exists bool
	// Key is what the objects below have.
	Key Key
	// Holders are the stored objects in the way, oldest first.
	Holders []*Object
	// Pending is in the way: it was admitted and is not known to be stored. Its reservation lasts for Remaining.
	Pending   *Object
	Remaining time.Duration
	// Partner is not in the way, since one of the two hands the key over to the other.
	Partner *Object
}

// Admitted reports whether nothing is in the way.
func (o Outcome) Admitted() bool { return !o.Exists && o.Holders == nil && o.Pending == nil }

// Registry knows who holds each host.
type Registry interface {
	// Await returns an error that says why, unless the other methods can answer for an object of a kind.
	Await(ctx context.Context, kind Kind) error
	// Spent returns the Cost of a namespace's objects.
	Spent(namespace string) int
	// Reserve takes keys or says what is in the way. An error means that it could not tell.
	Reserve(ctx context.Context, want Want) (Outcome, error)
}

// Namespaces knows what holds for each namespace.
type Namespaces interface {
	// Ungranted returns the refusal for the first of some uses that a namespace may not make, or "".
	// An error means that it could not tell.
	Ungranted(ctx context.Context, namespace string, uses []domains.Use) (refusal string, err error)
	// Protected returns those uses whose hosts are granted to a namespace that is enforced.
	Protected(uses []domains.Use) []domains.Use
	// WarnOnly reports whether a namespace is one of --warn-namespaces.
	WarnOnly(ctx context.Context, namespace string) bool
}

// MaxNamed is how many holders a message names.
const MaxNamed = 3

// Name lists holders for a message, as in "HTTPProxy a/x, a/y, Ingress b/z, and 2 more".
func Name(holders []*Object) string {
	var names []string
	for i, o := range holders[:min(len(holders), MaxNamed)] {
		name := o.String()
		if i > 0 && o.Kind == holders[i-1].Kind {
			name = o.ID()
		}
		if o.Terminating {
			name += " (only waiting to be deleted)"
		}
		names = append(names, name)
	}
	if more := len(holders) - MaxNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// SharedWith describes a duplicate that is already stored, for warnings, Events and findings.
func (r Rules) SharedWith(k Key, o *Object, rivals []*Object) string {
	shared := fmt.Sprintf("%s is also held by %s; ", k.Of(o), Name(rivals))
	if removal := r.Removal(k, append([]*Object{o}, rivals...)); removal != "" {
		return shared + removal
	}
	keeper := "one"
	for _, rival := range rivals[:min(len(rivals), MaxNamed)] {
		if !bothExclusive(o, rival) {
			keeper = "one namespace"
		}
	}
	return shared + "remove it from all but " + keeper
}

// Removal says who must give a key up, if the grants allow it to some of its holders and not to others. Else it returns "".
func (r Rules) Removal(k Key, holders []*Object) string {
	outside := lists.Where(holders, func(o *Object) bool { return r.Outside(o, k.Host) })
	if len(outside) == 0 || len(outside) == len(holders) {
		return ""
	}
	return fmt.Sprintf("no grant gives it to namespace %q, so that team or an administrator must remove it from %s",
		outside[0].Namespace, outside[0])
}

// HandedOver describes a handover that is under way.
func (k Key) HandedOver(o, partner *Object) string {
	meanwhile := "either may get its requests"
	if bothExclusive(o, partner) {
		meanwhile = "Contour serves neither"
	}
	return fmt.Sprintf("%s is also held by %s, for a handover; %s until one of the two is deleted or gives the host up",
		k, Name([]*Object{partner}), meanwhile)
}
