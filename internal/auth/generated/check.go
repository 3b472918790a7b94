package generated

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Rule selects requests, in a check or in a lock. The zero value selects all.
type Rule struct {
	// Hosts have no port.
	Hosts, NotHosts index.Hosts
	spec.Requests
	// NotPorts are those of listeners, and their targets. A number that is missing here makes the rule wider.
	NotPorts []int32
	// Index is its place in a policy's spec.rules, and -1 if it comes from the target. Nothing generated has it.
	Index int
}

// Has reports whether the rule selects a request for a plain host name, with a normalised path.
func (r Rule) Has(name string, port int32, method, path string) bool {
	forHost := (r.Hosts == nil || r.Hosts.Covers(name)) && !r.NotHosts.Covers(name)
	return forHost && !slices.Contains(r.NotPorts, port) && r.Requests.Has(method, path)
}

func (r Rule) lists() [7][]string {
	return [...][]string{r.Hosts, r.NotHosts, r.Methods, r.NotMethods, r.Paths, r.NotPaths, portTexts(r.NotPorts)}
}

func portTexts(ports []int32) []string {
	return lists.Map(ports, func(port int32) string { return strconv.Itoa(int(port)) })
}

// digestOf returns that of some texts and rules. It relies on both being valid, so that no entry has a NUL.
func digestOf(rules [][]Rule, texts ...string) string {
	parts := append(append(make([]string, 0, 32), format), texts...)
	for _, some := range rules {
		parts = append(parts, strconv.Itoa(len(some)))
		for _, rule := range some {
			for _, list := range rule.lists() {
				parts = append(append(parts, strconv.Itoa(len(list))), list...)
			}
		}
	}
	return index.Digest(parts...)
}

func sizeOf(texts []string) (size int) {
	for _, text := range texts {
		size += len(text) + len(`"",`)
	}
	return size
}

// MaxCheckRules is the most that Istio takes in one AuthorizationPolicy.
const MaxCheckRules = 512

// CheckSize returns about the bytes of a check with some rules.
func CheckSize(rules []Rule) int {
	size := overhead
	for _, rule := range rules {
		size += len(`{"to":[{"operation":{"hosts":[],"paths":[]}}]},`) + sizeOf(rule.Hosts)
		for _, list := range rule.lists() {
			size += sizeOf(list)
		}
	}
	return size
}

func checkID(policy, gateway types.NamespacedName) ID {
	return newID(Check, gateway.Namespace, policy.Namespace, policy.Name, gateway.Name)
}

// NewCheck returns the CUSTOM policy that sends the requests of some rules to Authorino.
func NewCheck(policy, gateway types.NamespacedName, provider string, rules []Rule) *Wanted {
	return &Wanted{
		ID: checkID(policy, gateway), Place: Place{Owner: policy, Gateway: gateway},
		digest: digestOf([][]Rule{rules}, provider),
		spec: func(w *Wanted, _ string) json.RawMessage {
			s := checkSpec{TargetRefs: targetRefs(w.Gateway), Action: custom, Rules: lists.Map(rules, Rule.forIstio)}
			s.Provider.Name = provider
			return encode(s)
		},
	}
}

const custom = "CUSTOM"

type checkSpec struct {
	TargetRefs []index.TargetRef `json:"targetRefs"`
	// TargetRef is an older form that others may use.
	TargetRef *index.TargetRef `json:"targetRef,omitempty"`
	Action    string           `json:"action"`
	Provider  struct {
		Name string `json:"name"`
	} `json:"provider"`
	Rules []istioRule `json:"rules"`
}

type istioRule struct {
	To [1]struct {
		Operation operation `json:"operation"`
	} `json:"to"`
}

type operation struct {
	Hosts    index.Hosts `json:"hosts,omitempty"`
	NotHosts index.Hosts `json:"notHosts,omitempty"`
	spec.Requests
	// Only the releases before 0.4.0 wrote Ports.
	Ports    []string `json:"ports,omitempty"`
	NotPorts []string `json:"notPorts,omitempty"`
}

func (r Rule) forIstio() (rule istioRule) {
	rule.To[0].Operation = operation{Hosts: r.Spellings(), NotHosts: r.NotHosts, Requests: r.Requests, NotPorts: portTexts(r.NotPorts)}
	return rule
}

// Spellings returns the hosts as a check has them. Istio matches the raw Host header, so a name has its form with a
// port too. A pattern takes only one star, so on a Gateway with a wildcard the port is stripped instead.
func (r Rule) Spellings() []string {
	withPort := lists.Map(lists.Without(r.Hosts, index.IsWildcard), func(name string) string { return name + ":*" })
	return index.HostsOf(r.Hosts, withPort)
}

func targetRefs(gateway types.NamespacedName) []index.TargetRef {
	return []index.TargetRef{{Group: index.GatewayGroup, Kind: index.GatewayKind, Name: gateway.Name}}
}

// ForeignCheck is a CUSTOM policy that someone else has written.
type ForeignCheck struct {
	Provider string
	// targets is empty if it selects pods.
	targets []index.TargetRef
}

func readForeignCheck(raw json.RawMessage) *ForeignCheck {
	var s checkSpec
	_ = json.Unmarshal(raw, &s) // Istio's CRD has checked the types
	if !strings.EqualFold(s.Action, custom) {
		return nil
	}
	if s.TargetRef != nil {
		s.TargetRefs = append(s.TargetRefs, *s.TargetRef)
	}
	return &ForeignCheck{s.Provider.Name, s.TargetRefs}
}

// MayApplyTo reports whether a foreign check may be in force on a Gateway. A selector may match its pods.
func (o *Object) MayApplyTo(g *index.Gateway) bool {
	const rootNamespace = "istio-system"
	names := func(ref index.TargetRef) bool {
		byName := ref.Kind == index.GatewayKind && ref.Name == g.Name && o.Namespace == g.Namespace
		return byName || ref.Kind == index.GatewayClassKind && ref.Name == g.Class
	}
	near := o.Namespace == g.Namespace || o.Namespace == rootNamespace
	return near && (len(o.Foreign.targets) == 0 || slices.ContainsFunc(o.Foreign.targets, names))
}
