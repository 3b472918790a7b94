package index

import (
	"bytes"
	"cmp"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AuthPolicyResource returns the API of hostwarden's AuthPolicy.
func AuthPolicyResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "hostwarden.io", Version: "v1alpha1", Resource: "authpolicies"}
}

// The conditions of an AuthPolicy.
const (
	Accepted = "Accepted"
	Enforced = "Enforced"
)

// The reasons for which a policy is not Accepted.
const (
	ReasonInvalid           = "Invalid"
	ReasonInvalidScheme     = "InvalidScheme"
	ReasonTargetNotFound    = "TargetNotFound"
	ReasonTargetNotAttached = "TargetNotAttached"
	ReasonConflicted        = "Conflicted"
)

// The reasons for which a policy is not Enforced.
const (
	ReasonNotAccepted   = "NotAccepted"
	ReasonNameTaken     = "NameTaken"
	ReasonWriteFailed   = "WriteFailed"
	ReasonHostsNotReady = "HostsNotReady"
)

// ReasonPending stands for a condition that does not speak of the policy's current generation.
const ReasonPending = "Pending"

// AuthPolicy is what hostwarden keeps of an AuthPolicy.
type AuthPolicy struct {
	Meta
	Generation int64
	Spec       AuthPolicySpec
	Status     AuthPolicyStatus
	// SchemeProblem is why the AuthConfig CRD refuses the scheme, as far as is known. Only an API
	// server can tell, so it is read from the status.
	SchemeProblem string
}

// AuthPolicySpec is the spec of an AuthPolicy.
type AuthPolicySpec struct {
	TargetRef TargetRef `json:"targetRef"`
	Rules     []Rule    `json:"rules"`
	// AuthScheme is canonical JSON. It may hold secrets.
	AuthScheme json.RawMessage `json:"authScheme"`
}

// TargetRef names an HTTPRoute or a Gateway in the policy's namespace.
type TargetRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// Rule selects the requests that match one entry of each of its lists. An empty list allows any.
type Rule struct {
	Hosts   []string `json:"hosts,omitempty"`
	Methods []string `json:"methods,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

// AuthPolicyStatus is the status of an AuthPolicy.
type AuthPolicyStatus struct {
	Hosts      []string           `json:"hosts,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ConflictsWith holds "namespace/name" of the older policies that have its target or a host.
	ConflictsWith []string    `json:"conflictsWith,omitempty"`
	LastGood      *Protection `json:"lastGood,omitempty"`
}

// Protection is all that it takes to write a policy's objects.
type Protection struct {
	TargetRef  TargetRef       `json:"targetRef"`
	AuthScheme json.RawMessage `json:"authScheme"`
	// Hosts includes those that an older policy holds.
	Hosts    []string       `json:"hosts"`
	Gateways []GatewayRules `json:"gateways"`
	// Lapsed says that the target has been away since, and the objects with it.
	Lapsed bool `json:"lapsed,omitempty"`
}

// GatewayRules selects what one Gateway sends to Authorino. Every rule has hosts, without ports.
type GatewayRules struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Rules     []Rule `json:"rules"`
}

// wireSpecMeta is the metadata of an object whose changes of spec are told from those of status.
type wireSpecMeta struct {
	wireMeta
	Generation int64 `json:"generation"`
}

// Fill implements Slim.
func (p *AuthPolicy) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata wireSpecMeta     `json:"metadata"`
		Spec     AuthPolicySpec   `json:"spec"`
		Status   AuthPolicyStatus `json:"status"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	*p = AuthPolicy{Meta: wire.Metadata.slim(), Generation: wire.Metadata.Generation, Spec: wire.Spec, Status: wire.Status}
	p.Spec.TargetRef.Group = shared(cmp.Or(p.Spec.TargetRef.Group, GatewayGroup))
	p.Spec.AuthScheme = CanonicalJSON(p.Spec.AuthScheme)
	if good := p.Status.LastGood; good != nil {
		if good.AuthScheme = CanonicalJSON(good.AuthScheme); bytes.Equal(good.AuthScheme, p.Spec.AuthScheme) {
			good.AuthScheme = p.Spec.AuthScheme // one copy in memory
		}
	}
	if accepted := p.Condition(Accepted); accepted.Reason == ReasonInvalidScheme {
		p.SchemeProblem = accepted.Message
	}
	return nil
}

// Condition returns what the status says of the current generation: Unknown and Pending if nothing.
func (p *AuthPolicy) Condition(name string) metav1.Condition {
	if c := meta.FindStatusCondition(p.Status.Conditions, name); c != nil && c.ObservedGeneration == p.Generation {
		return *c
	}
	return metav1.Condition{Type: name, Status: metav1.ConditionUnknown, Reason: ReasonPending}
}

// CanonicalJSON sorts keys and drops spaces, so that equal values have equal bytes. Numbers keep their
// digits. What is no JSON becomes nil.
func CanonicalJSON(raw []byte) json.RawMessage {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	var value any
	if dec.Decode(&value) != nil {
		return nil
	}
	canonical, _ := json.Marshal(value) // what was decoded can be encoded
	return canonical
}
