package authgen

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// AuthorizationPolicyResource returns the API of Istio's AuthorizationPolicy.
func AuthorizationPolicyResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "security.istio.io", Version: "v1", Resource: "authorizationpolicies"}
}

// AuthorizationPolicy is an AuthorizationPolicy that is to be written, or what hostwarden keeps of
// one that it has read.
type AuthorizationPolicy struct {
	Header
	// Spec is nil in one that was read.
	Spec *istioSpec `json:"spec"`

	// spec is a digest of the whole spec, with the fields that we never write.
	spec string
	// rules has no ports, and is nil unless the object was read.
	rules []index.Rule
}

type istioSpec struct {
	TargetRefs []index.TargetRef `json:"targetRefs"`
	Action     string            `json:"action"`
	Provider   struct {
		Name string `json:"name"`
	} `json:"provider"`
	Rules []istioRule `json:"rules"`
}

type istioRule struct {
	To []istioTo `json:"to"`
}

type istioTo struct {
	Operation index.Rule `json:"operation"`
}

func newAuthorizationPolicy(owner types.NamespacedName, gateway *index.Gateway, rules []index.Rule, provider string) *AuthorizationPolicy {
	spec := &istioSpec{Action: "CUSTOM", TargetRefs: []index.TargetRef{{Group: index.GatewayGroup, Kind: index.GatewayKind, Name: gateway.Name}}}
	spec.Provider.Name = provider
	for _, rule := range rules {
		rule.Hosts = withPorts(rule.Hosts, gateway)
		spec.Rules = append(spec.Rules, istioRule{[]istioTo{{rule}}})
	}
	header := newHeader(AuthorizationPolicyResource().GroupVersion().String(), "AuthorizationPolicy",
		gateway.Namespace, authorizationPolicyName(owner, gateway.Name), owner)
	header.Annotations[gatewayAnnotation] = gateway.Name
	return &AuthorizationPolicy{Header: header, Spec: spec, spec: digest(string(canonical(spec)))}
}

// withPorts adds the forms with a port: routing ignores it, but Istio matches the raw Host header. A
// pattern has one star at most, so a wildcard can only have the ports that are known.
func withPorts(hosts []string, gateway *index.Gateway) []string {
	var all []string
	for _, host := range hosts {
		all = append(all, host)
		switch {
		case host == index.AnyHost:
		case index.IsWildcard(host):
			for _, l := range gateway.Listeners {
				all = append(all, fmt.Sprintf("%s:%d", host, l.Port))
			}
		default:
			all = append(all, host+":*")
		}
	}
	return sortedSet(all)
}

func (a *AuthorizationPolicy) hosts() []string {
	var hosts []string
	for _, rule := range a.rules {
		hosts = append(hosts, rule.Hosts...)
	}
	return sortedSet(hosts)
}

// Fill implements index.Slim.
func (a *AuthorizationPolicy) Fill(decode func(wire any) error) error {
	var wire struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	a.read(wire.Metadata, func(owner types.NamespacedName) bool {
		return authorizationPolicyName(owner, a.Annotations[gatewayAnnotation]) == a.Name
	})
	if a.Ours() {
		var spec istioSpec
		_ = json.Unmarshal(wire.Spec, &spec) // the digest shows whatever this cannot read
		a.spec, a.rules = digest(string(canonical(wire.Spec))), spec.portless()
	}
	return nil
}
