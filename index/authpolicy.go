package index

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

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
	// Ready is both of them, under the name that Flux and kubectl wait look for.
	Ready = "Ready"
)

// The reasons for which a policy is not Accepted.
const (
	ReasonInvalid           = "Invalid"
	ReasonInvalidScheme     = "InvalidScheme"
	ReasonTargetNotFound    = "TargetNotFound"
	ReasonTargetNotAttached = "TargetNotAttached"
	ReasonConflicted        = "Conflicted"
	ReasonOverridden        = "Overridden"
	ReasonExceedsRules      = "ExceedsRules"
	ReasonTooLarge          = "TooLarge"
)

// The reasons for which a policy is not Enforced.
const (
	ReasonNotAccepted        = "NotAccepted"
	ReasonNameTaken          = "NameTaken"
	ReasonWriteFailed        = "WriteFailed"
	ReasonHostsNotReady      = "HostsNotReady"
	ReasonFilterNotReady     = "FilterNotReady"
	ReasonGatewayUnsupported = "GatewayUnsupported"
	ReasonGatewayFrozen      = "GatewayFrozen"
	ReasonRuleVoid           = "RuleVoid"
	ReasonUpgrading          = "Upgrading"
)

// ReasonPending stands for a condition that does not speak of the policy's current generation.
const ReasonPending = "Pending"

// MaxFieldBytes bounds the rules and the scheme of a policy, each. No larger one can be carried out, so none is kept.
const MaxFieldBytes = 256 << 10

// AuthPolicy is what hostwarden keeps of an AuthPolicy.
type AuthPolicy struct {
	Meta
	Generation int64
	Spec       AuthPolicySpec
	Status     AuthPolicyStatus
	// SpecDigest and SchemeDigest are equal for equal specs and schemes, so that neither is read again and again.
	SpecDigest, SchemeDigest string
	// SpecBytes is the size of the spec as it is stored.
	SpecBytes int
	// SchemeProblem is why the AuthConfig CRD refuses the scheme, as far as is known. Only an API
	// server can tell, so it is read from the status.
	SchemeProblem string
	// Oversize names a field of the spec that has more than MaxFieldBytes. That and the scheme are then left out.
	Oversize string
	// Handover is the "namespace/name" in the annotation hostwarden.io/handover, or empty.
	Handover string
	// Unreadable names a part of the status that could not be read, and counts as empty.
	Unreadable string
}

// AuthPolicySpec is the spec of an AuthPolicy.
type AuthPolicySpec struct {
	TargetRef TargetRef `json:"targetRef"`
	Rules     []Rule    `json:"rules"`
	// AuthScheme is canonical JSON. It may hold secrets.
	AuthScheme json.RawMessage `json:"authScheme"`
	Overrides  *Overrides      `json:"overrides,omitempty"`
}

// Overrides says whose route policies may override a Gateway's policy.
type Overrides struct {
	// From is All, Same, Selector or None. Empty is All.
	From     string                `json:"from,omitempty"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Anonymous is Allowed or Refused, for a scheme that may let a request through without a credential. Empty is Allowed.
	Anonymous string `json:"anonymous,omitempty"`
	// Issuers, if there are any, are the only ones whose JWTs an override may take, and it may take nothing else.
	Issuers []string `json:"issuers,omitempty"`
}

// RefusesAnonymous reports whether an override must need a credential. In doubt it must.
func (o *Overrides) RefusesAnonymous() bool {
	return o != nil && (len(o.Issuers) > 0 || cmp.Or(o.Anonymous, "Allowed") != "Allowed")
}

// TargetRef names a route or a Gateway in the policy's namespace.
type TargetRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

func (r *TargetRef) share() { r.Group, r.Kind = Shared(r.Group), Shared(r.Kind) }

// Rule selects the requests that match one entry of each of its lists. An empty list allows any.
type Rule struct {
	Hosts   []string `json:"hosts,omitempty"`
	Methods []string `json:"methods,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	// NotPaths and NotMethods are exceptions to the other lists.
	NotPaths   []string `json:"notPaths,omitempty"`
	NotMethods []string `json:"notMethods,omitempty"`
	// Ports are those of listeners.
	Ports []int32 `json:"ports,omitempty"`
}

// AuthPolicyStatus is the status of an AuthPolicy.
type AuthPolicyStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Hosts              Hosts              `json:"hosts,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	// ConflictsWith holds "namespace/name" of the policy that judges its target in its place.
	ConflictsWith []string `json:"conflictsWith,omitempty"`
	// LastGood has the latest target that was attached. A typo in spec.targetRef must not open that one.
	LastGood struct {
		TargetRef TargetRef `json:"targetRef"`
	} `json:"lastGood,omitzero"`
	Ancestors []Ancestor `json:"ancestors,omitempty"`
}

// Ancestor is a policy's status on one Gateway, in the form of Gateway API's PolicyAncestorStatus.
type Ancestor struct {
	AncestorRef struct {
		TargetRef
		Namespace string `json:"namespace"`
	} `json:"ancestorRef"`
	ControllerName string             `json:"controllerName"`
	Conditions     []metav1.Condition `json:"conditions"`
}

// wireSpecMeta is the metadata of an object whose changes of spec are told from those of status.
type wireSpecMeta struct {
	WireMeta
	Generation int64 `json:"generation"`
}

// Fill implements Slim.
func (p *AuthPolicy) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata wireSpecMeta   `json:"metadata"`
		Spec     AuthPolicySpec `json:"spec"`
		Status   struct {
			AuthPolicyStatus
			// The API server takes times that Go does not. Those must not cost the rest of the status.
			Conditions json.RawMessage `json:"conditions"`
			Ancestors  json.RawMessage `json:"ancestors"`
		} `json:"status"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	*p = AuthPolicy{Meta: wire.Metadata.Slim(), Generation: wire.Metadata.Generation, Spec: wire.Spec, Status: wire.Status.AuthPolicyStatus}
	if raw := wire.Status.Ancestors; raw != nil && json.Unmarshal(raw, &p.Status.Ancestors) != nil {
		p.Status.Ancestors, p.Unreadable = nil, "status.ancestors"
	}
	if raw := wire.Status.Conditions; raw != nil && json.Unmarshal(raw, &p.Status.Conditions) != nil {
		p.Status.Conditions, p.Unreadable = nil, "status.conditions"
	}
	p.Status.share()
	p.Handover = HandoverTarget(p.Namespace, wire.Metadata.Annotations[HandoverAnnotation])
	p.Spec.TargetRef.Group = cmp.Or(p.Spec.TargetRef.Group, GatewayGroup)
	p.Spec.TargetRef.share()
	p.Spec.AuthScheme = CanonicalJSON(p.Spec.AuthScheme)
	rest := p.Spec
	rest.AuthScheme = nil
	withoutScheme, _ := json.Marshal(rest) // what was decoded can be encoded
	p.SchemeDigest = Digest(string(p.Spec.AuthScheme))
	p.SpecDigest, p.SpecBytes = Digest(p.SchemeDigest, string(withoutScheme)), len(withoutScheme)+len(p.Spec.AuthScheme)
	if len(withoutScheme) > MaxFieldBytes {
		p.Spec.Rules, p.Spec.AuthScheme, p.Oversize = nil, nil, "spec.rules"
	}
	if len(p.Spec.AuthScheme) > MaxFieldBytes {
		p.Spec.AuthScheme, p.Oversize = nil, "spec.authScheme"
	}
	if accepted := p.Condition(Accepted); accepted.Reason == ReasonInvalidScheme {
		p.SchemeProblem = accepted.Message
	}
	return nil
}

// share keeps one copy of the texts that most policies have in common.
func (s *AuthPolicyStatus) share() {
	shareAll := func(conditions []metav1.Condition) []metav1.Condition {
		for i := range conditions {
			c := &conditions[i]
			c.Type, c.Status, c.Reason, c.Message = Shared(c.Type), metav1.ConditionStatus(Shared(string(c.Status))), Shared(c.Reason), Shared(c.Message)
		}
		return slices.Clone(conditions) // without the room that decoding left
	}
	s.Conditions = shareAll(s.Conditions)
	s.LastGood.TargetRef.share()
	for i := range s.Ancestors {
		a := &s.Ancestors[i]
		a.AncestorRef.share()
		a.ControllerName, a.Conditions = Shared(a.ControllerName), shareAll(a.Conditions)
		if n := len(a.Conditions); n <= len(s.Conditions) && slices.Equal(a.Conditions, s.Conditions[:n]) {
			a.Conditions = s.Conditions[:n:n]
		}
	}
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

// Digest is a short fingerprint of some texts.
func Digest(parts ...string) string {
	joined := make([]byte, 0, 256) // most fit on the stack
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, 0)
		}
		joined = append(joined, part...)
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:16])
}
