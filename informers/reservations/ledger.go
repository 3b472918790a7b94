package reservations

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	leaseName  = "hostwarden-reservations"
	annotation = "hostwarden.io/reservations"

	// The format rises with any change that an older reader would get wrong or write back without. A
	// ledger is written in the lowest that can hold it.
	formatProxies = 1
	formatKinds   = 2
	// formatAnyKind is laid out as formatKinds, whose readers take any kind but their five for damage.
	formatAnyKind = 3

	// An object's annotations hold 256 KiB in all. These caps are about 1,000 and 250 ordinary claims.
	maxBytes          = 200 << 10
	maxNamespaceBytes = 50 << 10
	// Past half of maxBytes, a namespace may have this part of the room that is left.
	crowdedShare = 32
)

var errNewerFormat = errors.New("a newer hostwarden wrote the reservation ledger; finish the upgrade, or see the runbook on rolling back")

// ledger is the reservations.
type ledger struct {
	// LeaseUID is that of the Lease in which Floors were worked out. In any other they mean nothing.
	LeaseUID types.UID
	// Floors has, for each kind, the highest resourceVersion among the claims that were settled and
	// dropped. A cache that has reached it shows every admitted object of the kind that has no claim
	// here. A kind that is missing has no such version, and must get one before anything is admitted.
	Floors map[hosts.Kind]string
	Claims []claim
}

// storedLedger is the stored form. Format 1 has Floor, for HTTPProxies, and the others have Floors.
type storedLedger struct {
	Version  int                   `json:"version"`
	LeaseUID types.UID             `json:"leaseUID,omitempty"`
	Floor    string                `json:"floor,omitempty"`
	Floors   map[hosts.Kind]string `json:"floors,omitempty"`
	Claims   []claim               `json:"claims"`
}

func decodeLedger(text string) (ledger, error) {
	var stored storedLedger
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	// Unmarshal fills what it can, whatever else has changed its type. And a later format that does not
	// decode, or that has a kind of which we have not heard, is not the one that we know.
	case stored.Version > formatAnyKind, stored.Version >= formatKinds && err != nil,
		stored.Version == formatAnyKind && !stored.ledger().hasOnly(hosts.Kinds()...):
		return ledger{}, fmt.Errorf("%w (format %d)", errNewerFormat, stored.Version)
	case err != nil:
		return ledger{}, err
	case stored.Version == formatProxies:
		stored.Floors = stored.ledger().withFloors().Floors
		stored.Floors[hosts.HTTPProxy] = stored.Floor
	case stored.Version < formatProxies:
		return ledger{}, errors.New("it has no format version")
	}
	for kind, floor := range stored.Floors {
		if !validVersion(floor) || !slices.Contains(hosts.Kinds(), kind) {
			return ledger{}, errors.New("its floor is not a resourceVersion of a known kind")
		}
	}
	ids := make(map[string]bool, len(stored.Claims))
	for i, c := range stored.Claims {
		if err := c.validate(); err != nil {
			return ledger{}, fmt.Errorf("claim %d: %w", i, err)
		}
		if ids[c.ID] {
			return ledger{}, fmt.Errorf("claim %d: its id is not unique", i)
		}
		ids[c.ID] = true
	}
	return stored.ledger(), nil
}

func (s storedLedger) ledger() ledger { return ledger{s.LeaseUID, s.Floors, s.Claims} }

// hasOnly reports whether every floor and every claim is of one of some kinds.
func (l ledger) hasOnly(kinds ...hosts.Kind) bool {
	for kind := range l.Floors {
		if !slices.Contains(kinds, kind) {
			return false
		}
	}
	return !slices.ContainsFunc(l.Claims, func(c claim) bool { return !slices.Contains(kinds, c.kind()) })
}

// encode returns the stored form. With spareFloors, only claims call for a later format than 1, so that kinds which
// nobody has asked for lock no older replica out. One that writes the ledger back drops their floors, and we take
// those afresh.
func (l ledger) encode(spareFloors bool) string {
	stored := storedLedger{Version: formatAnyKind, LeaseUID: l.LeaseUID, Floors: l.Floors, Claims: l.Claims}
	floor, known := l.Floors[hosts.HTTPProxy]
	// Format 1 cannot say that a floor is missing, but without a LeaseUID none counts.
	floorsFit := known && (spareFloors || len(l.Floors) == 1) || l.LeaseUID == "" && len(l.Floors) == 0
	switch {
	case floorsFit && ledger{Claims: l.Claims}.hasOnly(hosts.HTTPProxy):
		stored.Version, stored.Floor, stored.Floors = formatProxies, floor, l.withFloors().Floors
		delete(stored.Floors, hosts.HTTPProxy)
	case l.hasOnly(hosts.HTTPProxy, hosts.Ingress, hosts.HTTPRoute, hosts.GRPCRoute, hosts.TLSRoute):
		stored.Version = formatKinds
	}
	if stored.Claims == nil {
		stored.Claims = []claim{}
	}
	text, _ := json.Marshal(stored) // strings and integers cannot fail
	return string(text)
}

// withFloors returns the ledger with a copy of its floors, which may be changed.
func (l ledger) withFloors() ledger {
	floors := make(map[hosts.Kind]string, len(l.Floors))
	maps.Copy(floors, l.Floors)
	l.Floors = floors
	return l
}

// roomFor says why the ledger cannot take another claim, if so.
func (l ledger) roomFor(c claim) error {
	used, own := 0, 0
	for _, other := range l.Claims {
		size := other.size()
		used += size
		if other.Namespace == c.Namespace {
			own += size
		}
	}
	free := max(maxBytes-used, 0)
	share := (free - c.size()) / crowdedShare
	if own == 0 {
		// A namespace's only claim may be large while much is free: a quarter of 100 KiB, an eighth of 50. The room then
		// shrinks so slowly that it outlasts dozens of floods.
		share = max(share, int(int64(free)*int64(free)/(2*maxBytes)))
	}
	own += c.size()
	switch {
	case own > maxNamespaceBytes:
		return fmt.Errorf("%w in namespace %q", hosts.ErrTooManyPending, c.Namespace)
	case used+c.size() > maxBytes/2 && own > share:
		return fmt.Errorf("%w in the cluster", hosts.ErrTooManyPending)
	}
	return nil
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
