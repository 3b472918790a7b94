package generated

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// ConfigKind is the kind of Authorino's objects.
const ConfigKind = "AuthConfig"

// probePrefix begins a host that only one revision of an AuthConfig lists. Authorino's status names no
// generation, but once it has that host, that revision is the one that judges.
const probePrefix = "probe/"

// Authorino's reasons for hosts that it has not linked.
const (
	hostsNotLinked = "HostsNotLinked"
	invalidConfig  = "Invalid"
	cachingError   = "CachingError"
)

// AuthConfigResource returns the API of Authorino's AuthConfig.
func AuthConfigResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "authorino.kuadrant.io", Version: "v1beta3", Resource: "authconfigs"}
}

// AuthConfig is an AuthConfig that is to be written, or what hostwarden keeps of one that it has read.
// The methods that only ask take nil for one that does not exist.
type AuthConfig struct {
	Header
	// Hosts includes the route key and the probe.
	Hosts index.Hosts
	// Scheme is the spec without its hosts, and nil in a foreign object. It may hold secrets.
	Scheme json.RawMessage
	Report Report
}

// Report is what Authorino says of an AuthConfig.
type Report struct {
	Ready           bool
	Reason, Message string
	HostsReady      index.Hosts
}

// NewAuthConfig returns one that is to be created.
func NewAuthConfig(owner types.NamespacedName, scheme json.RawMessage, hosts []string, notes Notes, labels map[string]string) *AuthConfig {
	header := newHeader(AuthConfigResource(), ConfigKind, owner.Namespace, ConfigName(owner, notes.Epoch), owner, notes)
	maps.Copy(header.Labels, labels)
	return &AuthConfig{Header: header, Hosts: index.HostsOf(hosts), Scheme: scheme}
}

// Trial returns an AuthConfig with a policy's scheme, for a dry run.
func Trial(p *index.AuthPolicy) *AuthConfig {
	c := NewAuthConfig(p.NamespacedName(), p.Spec.AuthScheme, []string{"dry-run.hostwarden.invalid"}, Notes{}, nil)
	c.Name = objectName(p.Name, "dry-run")
	return c
}

// MarshalJSON implements json.Marshaler.
func (c *AuthConfig) MarshalJSON() ([]byte, error) {
	fields := spec.Fields{"hosts": encode(c.Hosts)}
	maps.Copy(fields, spec.FieldsOf(c.Scheme))
	return json.Marshal(struct {
		Header
		Spec spec.Fields `json:"spec"`
	}{c.Header, fields})
}

// Fill implements index.Slim.
func (c *AuthConfig) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     spec.Fields       `json:"spec"`
		Status   json.RawMessage   `json:"status"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	c.read(AuthConfigResource(), ConfigKind, wire.Metadata, func(owner types.NamespacedName) string {
		if owner.Namespace != c.Namespace {
			return ""
		}
		return ConfigName(owner, c.Notes.Epoch)
	})
	_ = json.Unmarshal(wire.Spec["hosts"], &c.Hosts) // one odd object must not stop the informer
	slices.Sort(c.Hosts)
	if c.Ours() {
		delete(wire.Spec, "hosts")
		c.Scheme, c.Report = index.CanonicalJSON(wire.Spec.Encode()), readReport(wire.Status)
	}
	return nil
}

func readReport(status json.RawMessage) Report {
	var wire struct {
		Conditions []struct {
			Type    string `json:"type"`
			Status  string `json:"status"`
			Reason  string `json:"reason"`
			Message string `json:"message"`
		} `json:"conditions"`
		Summary struct {
			Ready      bool     `json:"ready"`
			HostsReady []string `json:"hostsReady"`
		} `json:"summary"`
	}
	_ = json.Unmarshal(status, &wire) // what cannot be read is not ready
	r := Report{Ready: wire.Summary.Ready, HostsReady: index.HostsOf(wire.Summary.HostsReady)}
	for _, condition := range wire.Conditions {
		if condition.Type == "Ready" {
			r.Ready, r.Reason, r.Message = condition.Status == "True", condition.Reason, condition.Message
		}
	}
	return r
}

// Update returns a new AuthConfig as an update of a stored one, or nil if that is as it should be.
func (c *AuthConfig) Update(stored *AuthConfig) *AuthConfig {
	update := *c
	if stored.MadeFrom(c.Scheme) {
		update.Notes.Seal = stored.Notes.Seal
	}
	update.Header = update.over(&stored.Header)
	if update.Notes.Seal != "" && slices.Equal(c.Hosts, stored.Hosts) && update.sameMetadata(&stored.Header) {
		return nil
	}
	return &update
}

// Seal notes how the API server would store the scheme, given its answer to a dry run.
func (c *AuthConfig) Seal(answer *AuthConfig) {
	c.Notes.Seal = Digest(string(c.Scheme), string(answer.Scheme))
	c.setNotes(c.Notes)
}

// MadeFrom reports whether a stored AuthConfig is what a scheme was stored as, and has not been edited.
func (c *AuthConfig) MadeFrom(sent json.RawMessage) bool {
	return c != nil && c.Notes.Seal == Digest(string(sent), string(c.Scheme))
}

// Carries reports whether a stored AuthConfig has a policy's scheme, with whichever guard.
func (c *AuthConfig) Carries(scheme json.RawMessage) bool {
	return c != nil && (c.Notes.SchemeDigest == Digest(string(scheme)) || c.MadeFrom(scheme))
}

// Lists reports whether the spec has the very host.
func (c *AuthConfig) Lists(host string) bool { return c != nil && c.Hosts.Has(host) }

// HostNames returns the hosts that are neither a route key nor a probe.
func (c *AuthConfig) HostNames() index.Hosts {
	if c == nil {
		return nil
	}
	return lists.Without(c.Hosts, func(host string) bool { return strings.Contains(host, "/") })
}

// Probe returns the host that only this revision lists, or "".
func (c *AuthConfig) Probe() string {
	if i := slices.IndexFunc(c.Hosts, func(host string) bool { return strings.HasPrefix(host, probePrefix) }); i >= 0 {
		return c.Hosts[i]
	}
	return ""
}

// NextProbe returns the Probe for an update.
func (c *AuthConfig) NextProbe() string {
	return probePrefix + c.Namespace + "/" + c.Name + "/" + strconv.FormatInt(c.Generation+1, 10)
}

// Linked reports whether Authorino has linked a host to some revision of the AuthConfig.
func (c *AuthConfig) Linked(host string) bool { return c.Lists(host) && c.Report.HostsReady.Has(host) }

// Loaded reports whether Authorino's report is about the revision that is stored.
func (c *AuthConfig) Loaded() bool {
	switch {
	case c == nil:
		return false
	case c.Probe() != "":
		return c.Linked(c.Probe())
	}
	return len(c.Report.HostsReady) > 0 || c.Report.Reason == hostsNotLinked
}

// Refuses reports whether Authorino has said that it leaves a host to another AuthConfig.
func (c *AuthConfig) Refuses(host string) bool {
	return c.Lists(host) && !c.Linked(host) && c.Loaded() && c.Report.Reason == hostsNotLinked
}

// Broken reports whether Authorino could not load the AuthConfig, so that an earlier revision or a
// wildcard judges in its place.
func (c *AuthConfig) Broken() bool {
	return c != nil && !c.Report.Ready && (c.Report.Reason == invalidConfig || c.Report.Reason == cachingError)
}

// Guarded reports whether every revision that may be judging has a guard.
func (c *AuthConfig) Guarded() bool { return c.Notes.SchemeDigest != "" && !c.Notes.GuardPending }

// MayStillHave returns the hosts that were dropped in a revision that Authorino cannot load.
func (c *AuthConfig) MayStillHave() index.Hosts {
	if !c.Broken() {
		return nil
	}
	return c.Notes.Former
}

// Shares reports whether the guard is known to deny a request for a host that has no route key.
func (c *AuthConfig) Shares(host string) bool { return c != nil && c.Notes.Shared.Has(host) }
