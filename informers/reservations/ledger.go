package reservations

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/hostwarden/hostwarden/index"
)

const (
	leaseName  = "hostwarden-reservations"
	annotation = "hostwarden.io/reservations"
	// formatVersion rises with any change that an older reader would get wrong or write back without.
	formatVersion = 1

	// An object's annotations hold 256 KiB in all. These caps are about 1,000 and 250 ordinary claims.
	maxBytes          = 200 << 10
	maxNamespaceBytes = 50 << 10

	maxTTLSeconds = 24 * 60 * 60
)

var errNewerFormat = errors.New("a newer hostwarden wrote the reservation ledger; finish the upgrade, or see the runbook on rolling back")

// ledger is the stored form of the reservations.
type ledger struct {
	Version int `json:"version"`
	// LeaseUID is that of the Lease in which Floor was worked out. In any other it means nothing.
	LeaseUID types.UID `json:"leaseUID,omitempty"`
	// Floor is the highest HTTPProxy resourceVersion among the claims that were settled and dropped.
	// A cache that has reached it shows every admitted object that has no claim here.
	Floor  string  `json:"floor,omitempty"`
	Claims []claim `json:"claims"`
}

// claim stands for one admitted request. It has the class and not the key, since replicas may group
// classes differently during a rollout.
type claim struct {
	ID        string    `json:"id"`
	Class     string    `json:"class"`
	FQDN      string    `json:"fqdn"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// OldVersion is the resourceVersion that an update replaces.
	OldVersion string `json:"oldVersion,omitempty"`
	TTLSeconds int    `json:"ttlSeconds"`
}

func decodeLedger(text string) (ledger, error) {
	var l ledger
	err := json.Unmarshal([]byte(text), &l)
	switch {
	case l.Version > formatVersion: // Unmarshal fills what it can, whatever else has changed its type
		return ledger{}, fmt.Errorf("%w (format %d)", errNewerFormat, l.Version)
	case err != nil:
		return ledger{}, err
	case l.Version != formatVersion:
		return ledger{}, errors.New("it has no format version")
	case !validVersion(l.Floor):
		return ledger{}, errors.New("its floor is not a resourceVersion")
	}
	ids := make(map[string]bool, len(l.Claims))
	for i, c := range l.Claims {
		if err := c.validate(); err != nil {
			return ledger{}, fmt.Errorf("claim %d: %w", i, err)
		}
		if ids[c.ID] {
			return ledger{}, fmt.Errorf("claim %d: its id is not unique", i)
		}
		ids[c.ID] = true
	}
	return l, nil
}

func (l ledger) encode() string {
	l.Version = formatVersion
	if l.Claims == nil {
		l.Claims = []claim{}
	}
	text, _ := json.Marshal(l) // strings and integers cannot fail
	return string(text)
}

// roomFor says why the ledger cannot take another claim, if so.
func (l ledger) roomFor(c claim) error {
	all := c.size()
	own := all
	for _, other := range l.Claims {
		size := other.size()
		all += size
		if other.Namespace == c.Namespace {
			own += size
		}
	}
	switch {
	case own > maxNamespaceBytes:
		return fmt.Errorf("%w in namespace %q", index.ErrTooManyPending, c.Namespace)
	case own > maxBytes-all: // a namespace may take no more than it leaves, so several floods leave room too
		return fmt.Errorf("%w in the cluster", index.ErrTooManyPending)
	}
	return nil
}

func (c claim) validate() error {
	switch {
	case c.ID == "" || c.FQDN == "":
		return errors.New("it has no id or no host")
	case c.Namespace == "" || c.Name == "" || c.UID == "":
		return errors.New("the object has no namespace, name or uid")
	case !validVersion(c.OldVersion):
		return errors.New("the old object's resourceVersion is not a number")
	case c.TTLSeconds < 1 || c.TTLSeconds > maxTTLSeconds:
		return errors.New("its TTL is out of range")
	}
	return nil
}

// size is an upper bound on the encoded length.
func (c claim) size() int {
	size := len(`{"id":"","class":"","fqdn":"","namespace":"","name":"","uid":"","oldVersion":"","ttlSeconds":86400},`)
	for _, s := range [...]string{c.ID, c.Class, c.FQDN, c.Namespace, c.Name, string(c.UID), c.OldVersion} {
		size += len(s)
		for i := range len(s) {
			if b := s[i]; b < '-' || b > 'z' || b == '\\' || b == '<' || b == '>' {
				size += len(`\u0000`) - 1
			}
		}
	}
	return size
}

func (c claim) ttl() time.Duration { return time.Duration(c.TTLSeconds) * time.Second }

// proxy returns the object as it will be if the request is stored.
func (c claim) proxy() *index.Proxy {
	return &index.Proxy{Meta: index.Meta{Namespace: c.Namespace, Name: c.Name, UID: c.UID}, Class: c.Class, FQDN: c.FQDN}
}

// repeats reports whether two claims stand for the same write, of which at most one can be stored.
func (c claim) repeats(other claim) bool {
	return c.UID == other.UID && c.OldVersion == other.OldVersion && c.FQDN == other.FQDN && c.Class == other.Class
}

// settledBy reports whether seeing an object ends the claim. The API server stores an update only
// over the old version, so past that version the request has been stored or never will be.
func (c claim) settledBy(uid types.UID, version string) bool {
	return uid == c.UID && newer(version, c.OldVersion)
}

// newer reports whether a is past b. The empty version comes before all others.
func newer(a, b string) bool {
	if a == "" || b == "" {
		return a != ""
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// reached reports whether a cache at a version has seen all up to the floor. In doubt it has not.
func reached(version, floor string) bool {
	return floor == "" || version == floor || newer(version, floor)
}

func validVersion(version string) bool {
	_, err := resourceversion.CompareResourceVersion(version, version)
	return version == "" || err == nil
}
