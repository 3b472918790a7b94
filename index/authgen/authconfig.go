package authgen

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

const (
	// sealAnnotation ties the scheme that was sent to the scheme that was stored, which has the CRD's
	// defaults. It shows an edit of either without a request, also after a restart.
	sealAnnotation = annotationPrefix + "scheme-digest"
	// contestedAnnotation lists the hosts that another AuthConfig has too. Authorino does not try a
	// refused host again until the AuthConfig changes, and this changes when the other lets go.
	contestedAnnotation = annotationPrefix + "contested-hosts"
)

// AuthConfigResource returns the API of Authorino's AuthConfig.
func AuthConfigResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "authorino.kuadrant.io", Version: "v1beta3", Resource: "authconfigs"}
}

// AuthConfig is an AuthConfig that is to be written, or what hostwarden keeps of one that it has read.
type AuthConfig struct {
	Header
	// Spec is nil in one that was read.
	Spec  map[string]json.RawMessage `json:"spec"`
	Hosts []string                   `json:"-"`

	// scheme is the spec without its hosts, and nil in a foreign object.
	scheme json.RawMessage
	report report
}

// report is what Authorino says of an AuthConfig.
type report struct {
	ready           bool
	reason, message string
	hostsReady      []string
}

func newAuthConfig(owner types.NamespacedName, scheme json.RawMessage, hosts []string) *AuthConfig {
	name := authConfigName(owner)
	c := &AuthConfig{Header: newHeader(AuthConfigResource().GroupVersion().String(), "AuthConfig", name.Namespace, name.Name, owner), Hosts: hosts}
	if json.Unmarshal(scheme, &c.Spec) != nil || c.Spec == nil {
		c.Spec = map[string]json.RawMessage{} // Validate lets only an object through
	}
	c.scheme = scheme
	c.Spec["hosts"], _ = json.Marshal(hosts)
	return c
}

// Trial returns an AuthConfig with a policy's scheme, for a dry run.
func Trial(p *index.AuthPolicy) *AuthConfig {
	c := newAuthConfig(NameOf(&p.Meta), p.Spec.AuthScheme, []string{"dry-run.hostwarden.invalid"})
	c.Name = generatedName(p.Name, "dry-run")
	return c
}

// Fill implements index.Slim.
func (c *AuthConfig) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata metav1.ObjectMeta          `json:"metadata"`
		Spec     map[string]json.RawMessage `json:"spec"`
		Status   struct {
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
		} `json:"status"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	c.read(wire.Metadata, func(owner types.NamespacedName) bool { return authConfigName(owner) == c.NamespacedName() })
	_ = json.Unmarshal(wire.Spec["hosts"], &c.Hosts) // one odd object must not stop the informer
	if !c.Ours() {
		return nil
	}
	delete(wire.Spec, "hosts")
	c.scheme = canonical(wire.Spec)
	c.report = report{ready: wire.Status.Summary.Ready, hostsReady: wire.Status.Summary.HostsReady}
	for _, condition := range wire.Status.Conditions {
		if condition.Type == "Ready" {
			c.report.ready, c.report.reason, c.report.message = condition.Status == "True", condition.Reason, condition.Message
		}
	}
	return nil
}

// Sealed reports whether the AuthConfig can be written without a dry run first.
func (c *AuthConfig) Sealed() bool { return c.Annotations[sealAnnotation] != "" }

// Seal notes how the API server would store the scheme, given its answer to a dry run.
func (c *AuthConfig) Seal(answer *AuthConfig) { c.Annotations[sealAnnotation] = c.sealFor(answer) }

func (c *AuthConfig) sealFor(stored *AuthConfig) string {
	return digest(string(c.scheme), string(stored.scheme))
}

// Replace makes a new AuthConfig an update of a stored one, and keeps the seal if that still holds.
func (c *AuthConfig) Replace(stored *AuthConfig) {
	c.replace(&stored.Header)
	if delete(c.Annotations, sealAnnotation); stored.Annotations[sealAnnotation] == c.sealFor(stored) {
		c.Seal(stored)
	}
}

func (c *AuthConfig) lists(host string) bool { return c != nil && slices.Contains(c.Hosts, host) }

func canonical(value any) json.RawMessage {
	raw, _ := json.Marshal(value) // only decoded JSON and plain structs come here
	return index.CanonicalJSON(raw)
}
