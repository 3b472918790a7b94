package reservations

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

const maxTTLSeconds = 24 * 60 * 60

// claim is an entry of the ledger, and stands for one admitted request. It has the class or the parents
// and not the keys, since replicas may group those differently during a rollout. What rests on listeners is worked
// out by the writer, so that no reader needs to have seen the same ones.
type claim struct {
	ID string `json:"id"`
	// Kind is empty for an HTTPProxy, which has FQDN. The other kinds have Hosts, sorted.
	Kind    hosts.Kind     `json:"kind,omitempty"`
	Class   string         `json:"class"`
	FQDN    string         `json:"fqdn,omitempty"`
	Hosts   []string       `json:"hosts,omitempty"`
	Parents []hosts.Parent `json:"parents,omitempty"`
	// Via has, for each of Hosts, the positions of the only Parents on which the object gets it, or none for all. An older
	// replica drops it, which claims more than is needed and never less.
	Via       [][]int   `json:"via,omitempty"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// OldVersion is the resourceVersion that an update replaces.
	OldVersion string `json:"oldVersion,omitempty"`
	TTLSeconds int    `json:"ttlSeconds"`
}

func newClaim(id string, want hosts.Want, rules hosts.Rules, ttl time.Duration) claim {
	o := want.Object
	c := claim{
		ID: id, Class: o.Class, Parents: rules.AllParents(o), Namespace: o.Namespace, Name: o.Name, UID: o.UID,
		OldVersion: want.OldVersion, TTLSeconds: int((ttl + time.Second - 1) / time.Second),
	}
	for _, key := range want.Keys {
		if o.Kind == hosts.HTTPProxy {
			c.FQDN = key.Host
		} else {
			c.Kind, c.Hosts = o.Kind, append(c.Hosts, key.Host)
		}
	}
	c.Hosts = slices.Compact(c.Hosts)
	if via := rules.InheritedVia(o); len(via) > 0 && len(c.Parents) > 1 {
		c.Via = make([][]int, len(c.Hosts))
		for i, host := range c.Hosts {
			for _, parent := range via[host] {
				c.Via[i] = append(c.Via[i], slices.Index(c.Parents, parent))
			}
		}
	}
	return c
}

func (c claim) kind() hosts.Kind { return cmp.Or(c.Kind, hosts.HTTPProxy) }

func (c claim) hosts() []string {
	if c.Kind == "" {
		return []string{c.FQDN}
	}
	return c.Hosts
}

func (c claim) ttl() time.Duration { return time.Duration(c.TTLSeconds) * time.Second }

// object returns the object as it will be if the request is stored, with only the hosts that it gains.
// It has no handover: format 1 cannot keep one.
func (c claim) object() *hosts.Object {
	return &hosts.Object{
		Meta: index.Meta{Namespace: c.Namespace, Name: c.Name, UID: c.UID},
		Kind: c.kind(), Hosts: c.hosts(), Class: c.Class, Parents: c.Parents,
	}
}

// objectFor is object, with only the parents on which it gets the host at a position.
func (c claim) objectFor(position int) *hosts.Object {
	o := c.object()
	if position >= len(c.Via) || len(c.Via[position]) == 0 {
		return o
	}
	o.Parents = nil
	for _, i := range c.Via[position] {
		if i < 0 || i >= len(c.Parents) { // a listener changed while the claim was made
			return c.object()
		}
		o.Parents = append(o.Parents, c.Parents[i])
	}
	return o
}

func (c claim) validate() error {
	switch {
	case c.ID == "" || len(c.hosts()) == 0 || c.hosts()[0] == "":
		return errors.New("it has no id or no host")
	case c.Kind == hosts.HTTPProxy || !slices.Contains(hosts.Kinds(), c.kind()) || !slices.IsSorted(c.Hosts):
		return errors.New("its kind is unknown, or its hosts are out of order")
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
	for _, s := range [...]string{c.ID, string(c.Kind), c.Class, c.FQDN, c.Namespace, c.Name, string(c.UID), c.OldVersion} {
		size += encodedSize(s)
	}
	if c.Kind != "" || c.Hosts != nil || c.Parents != nil {
		size += len(`"kind":"","hosts":[],"parents":[],`)
	}
	for _, host := range c.Hosts {
		size += encodedSize(host) + len(`"",`)
	}
	for _, parent := range c.Parents {
		size += encodedSize(string(parent)) + len(`"",`)
	}
	if c.Via != nil {
		via, _ := json.Marshal(c.Via) // integers cannot fail
		size += len(`"via":,`) + len(via)
	}
	return size
}

func encodedSize(s string) int {
	size := len(s)
	for i := range len(s) {
		if b := s[i]; b < ' ' || b > '~' || b == '"' || b == '\\' || b == '&' || b == '<' || b == '>' {
			size += len(`\u0000`) - 1
		}
	}
	return size
}

// repeats reports whether two claims stand for the same write, of which at most one can be stored.
func (c claim) repeats(other claim) bool {
	return c.UID == other.UID && c.OldVersion == other.OldVersion && c.Class == other.Class &&
		c.FQDN == other.FQDN && slices.Equal(c.Hosts, other.Hosts) && slices.Equal(c.Parents, other.Parents) &&
		slices.EqualFunc(c.Via, other.Via, slices.Equal)
}

// settledBy reports whether seeing an object ends the claim. The API server stores an update only
// over the old version, so past that version the request has been stored or never will be.
func (c claim) settledBy(uid types.UID, version string) bool {
	return uid == c.UID && newer(version, c.OldVersion)
}
