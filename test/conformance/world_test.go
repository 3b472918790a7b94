package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"
)

// Parts of a world's text. Istio drops a route that has unknownFilter, and a listener that has missingCertificate.
const (
	anonymous          = "{anonymous: {}}"
	apiKey             = "{apiKey: {selector: {matchLabels: {authorino.kuadrant.io/managed-by: authorino}}}}"
	redirect           = "filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}], "
	unknownFilter      = "filters: [{type: ExtensionRef, extensionRef: {group: corp.test, kind: Unknown, name: x}}], "
	certificate        = "certificateRefs: [{name: tls}]"
	missingCertificate = "certificateRefs: [{name: missing}]"
)

// world is what teams have written, in the order in which they apply it.
type world []object

// object is one document of a world, with the fields that the suite itself reads.
type object struct {
	Kind     string            `json:"kind"`
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Listeners []gatewayv1.Listener `json:"listeners"`
		// ParentRef is a ListenerSet's.
		ParentRef gatewayv1.ParentReference `json:"parentRef"`
		Hostnames []string                  `json:"hostnames"`
		TargetRef struct{ Kind, Name string }
		Rules     []rule `json:"rules"`
		Overrides struct {
			From     string
			Selector metav1.LabelSelector
		}
	} `json:"spec"`

	text string
}

// rule is a route's, with a name, or a policy's.
type rule struct {
	Name                                        string
	Hosts, Methods, NotMethods, Paths, NotPaths []string
	Ports                                       []uint32
}

func parseWorld(t *testing.T, text string) (w world) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		o := object{text: strings.TrimSpace(document)}
		must(t, yaml.Unmarshal([]byte(document), &o))
		if o.Kind != "" {
			w = append(w, o)
		}
	}
	return w
}

func (w world) String() string {
	var out strings.Builder
	for _, o := range w {
		out.WriteString("---\n" + o.text + "\n")
	}
	return out.String()
}

// namesakeSet matches where a ListenerSet has the name of a random Gateway. In one namespace Istio takes the listeners
// of the two for the same, and drops one.
var namesakeSet = regexp.MustCompile(`(kind: ListenerSet(?:, |\nmetadata: \{)name: (?:edge|second)),`)

// mended returns the world without what makes Istio drop a route or a listener.
func (w world) mended(t *testing.T) world {
	text := strings.NewReplacer(unknownFilter, "", missingCertificate, certificate).Replace(w.String())
	return parseWorld(t, "\n"+namesakeSet.ReplaceAllString(text, "$1-set,"))
}

func (w world) ofKind(kinds ...string) world {
	return slices.DeleteFunc(slices.Clone(w), func(o object) bool { return !slices.Contains(kinds, o.Kind) })
}

func (o object) name() string { return o.Metadata.Namespace + "/" + o.Metadata.Name }
func (o object) id() string   { return o.Kind + " " + o.name() }

// fields returns the whole object, for changes on its way to Istio.
func (o object) fields(t *testing.T) (all map[string]any) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(o.text), &all))
	return all
}

// listenersOf returns a Gateway's own listeners, and those of the ListenerSets that name it.
func (w world) listenersOf(gateway object) []gatewayv1.Listener {
	listeners := slices.Clone(gateway.Spec.Listeners)
	for _, set := range w.ofKind("ListenerSet") {
		if set.isSetOf(gateway) {
			listeners = append(listeners, set.Spec.Listeners...)
		}
	}
	return listeners
}

// beyondPolicy reports whether a Gateway's policy cannot cover a request, as docs/auth-reference.md says: only a
// ListenerSet's listener without a hostname has its host, or only a ListenerSet with over 16 its port.
func (w world) beyondPolicy(gateway object, r request) bool {
	hasHost, hasPort := false, false
	for _, parent := range w.ofKind("Gateway", "ListenerSet") {
		for _, l := range parent.Spec.Listeners {
			own := parent.id() == gateway.id()
			if (own || parent.isSetOf(gateway) && len(parent.Spec.Listeners) <= 16) && strings.HasPrefix(string(l.Protocol), "HTTP") {
				hasHost = hasHost || l.Hostname == nil && own || l.Hostname != nil && matchesStar(string(*l.Hostname), r.plainHost())
				hasPort = hasPort || uint32(l.Port) == r.port
			}
		}
	}
	return !hasHost || !hasPort
}

func (o object) isSetOf(gateway object) bool {
	return o.Kind == "ListenerSet" && cmp.Or(string(deref(o.Spec.ParentRef.Namespace)), o.Metadata.Namespace)+"/"+string(o.Spec.ParentRef.Name) == gateway.name()
}

// hosts returns a plain host for each name in the world, and for a wildcard some under it.
func (w world) hosts() []string {
	hosts := []string{"elsewhere.invalid"}
	for _, o := range w {
		names := slices.Clone(o.Spec.Hostnames)
		for _, l := range o.Spec.Listeners {
			names = append(names, string(deref(l.Hostname)))
		}
		for _, r := range o.Spec.Rules {
			names = append(names, r.Hosts...)
		}
		for _, name := range names {
			if domain, wild := strings.CutPrefix(name, "*."); wild {
				hosts = append(hosts, "other."+domain, "deep.other."+domain, domain)
			} else if name != "" {
				hosts = append(hosts, name)
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// byID returns the objects by their ids.
func (w world) byID() map[string]*object {
	objects := map[string]*object{}
	for i, o := range w {
		objects[o.id()] = &w[i]
	}
	return objects
}

// policies returns the policies by the ids of their targets.
func (w world) policies() map[string]*object {
	policies := map[string]*object{}
	for _, p := range w.ofKind("AuthPolicy") {
		policies[p.Spec.TargetRef.Kind+" "+p.Metadata.Namespace+"/"+p.Spec.TargetRef.Name] = &p
	}
	return policies
}

func (o *object) onlyRedirects() bool { return strings.Contains(o.text, redirect) }

func (o *object) isAnonymous() bool { return strings.Contains(o.text, anonymous) }

// namesHost reports whether a policy's rules leave a host in.
func (o *object) namesHost(host string) bool {
	return o != nil && (o.Spec.Rules == nil || slices.ContainsFunc(o.Spec.Rules, func(r rule) bool {
		return r.Hosts == nil || slices.ContainsFunc(r.Hosts, func(pattern string) bool { return matchesStar(pattern, host) })
	}))
}

// mayBeOverridden reports whether a Gateway's policy lets the routes of a namespace have their own.
func (o *object) mayBeOverridden(namespace *object) bool {
	switch o.Spec.Overrides.From {
	case "", "All":
		return true
	case "Same":
		return namespace.Metadata.Name == o.Metadata.Namespace
	case "Selector":
		return labels.SelectorFromSet(o.Spec.Overrides.Selector.MatchLabels).Matches(labels.Set(namespace.Metadata.Labels))
	}
	return false
}

// covers reports whether a policy asks for a request, which its target serves, to be checked.
func (o *object) covers(r request) bool {
	if o == nil {
		return false
	}
	lists := func(patterns []string, value string, match func(pattern, value string) bool) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
	}
	return o.Spec.Rules == nil || slices.ContainsFunc(o.Spec.Rules, func(rule rule) bool {
		return (rule.Hosts == nil || lists(rule.Hosts, r.plainHost(), matchesStar)) &&
			(rule.Methods == nil || slices.Contains(rule.Methods, r.method)) && !slices.Contains(rule.NotMethods, r.method) &&
			(rule.Ports == nil || slices.Contains(rule.Ports, r.port)) &&
			(rule.Paths == nil || lists(rule.Paths, r.path, matchesPath)) && !lists(rule.NotPaths, r.path, matchesPath)
	})
}

func matchesStar(pattern, value string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(value, suffix)
	}
	prefix, ok := strings.CutSuffix(pattern, "*")
	return value == pattern || ok && strings.HasPrefix(value, prefix)
}

// matchesPath reads a path as its author means it: a trailing {**} is anything, whatever Envoy's
// templates make of its characters.
func matchesPath(pattern, path string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "{**}"); ok && !strings.Contains(prefix, "{") {
		return strings.HasPrefix(path, prefix)
	}
	if strings.Contains(pattern, "{") {
		return matchesTemplate(strings.NewReplacer("{*}", "*", "{**}", "**").Replace(pattern), path)
	}
	return matchesStar(pattern, path)
}

func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprint("cannot encode a test's own value: ", err))
	}
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
