// Package load owns the worst that one team can write: the shapes that are known to be costly, and random ones.
package load

import (
	"fmt"
	"slices"
	"strings"
)

// Team is the namespace that has the load.
const Team = "heavy"

// Naming says which hosts a team's routes name.
type Naming string

// The values of Naming. Without one, each route has hosts of its own.
const (
	NoHosts Naming = "none"
	// SomeWithout leaves the hosts of every tenth route out.
	SomeWithout Naming = "some"
	// SameHosts gives all routes the same.
	SameHosts Naming = "same"
	// Wildcard is one over all of the team's listeners.
	Wildcard Naming = "wildcard"
)

// Shape is one team's objects. A size that is 0 counts as 1, and a number of objects as none.
type Shape struct {
	// These are the platform's: a policy on the shared Gateway, and a DomainGrant for each team.
	Floor, Grants bool
	// Teams is how many namespaces have the same load.
	Teams int
	// OwnGateway keeps the team off the shared one.
	OwnGateway bool

	// ListenerSets have Listeners each, over some Ports. With TCP, the first has a TCP listener too.
	ListenerSets, Listeners, Ports int
	WildcardListeners, TCP         bool

	// Routes name up to Parents of the ListenerSets each, or else the Gateway.
	Routes, Parents, Hosts, Rules, Matches int
	Naming                                 Naming
	GRPC                                   bool
	// HeaderBytes is what each match has of conditions on headers.
	HeaderBytes int

	// Policies are for the routes in turn, or without any for a route that is missing.
	Policies, PolicyRules, Paths, SchemeBytes int
	// PoliciesFirst writes them before their routes, so that admission cannot know what they come to.
	PoliciesFirst bool

	// Ingresses and AuthConfigs have ListedHosts each, and with Overlap all the same.
	Ingresses, AuthConfigs, ListedHosts int
	Overlap                             bool
	HTTPProxies, AuthorizationPolicies  int
	Secrets, Patterns                   int
}

// Object is a manifest in JSON, with the path at which it is created.
type Object struct{ Path, JSON string }

// In returns one of the team's objects in another namespace, with the same hosts.
func (o Object) In(namespace string) Object {
	move := strings.NewReplacer("/"+Team+"/", "/"+namespace+"/", `"`+Team+`"`, `"`+namespace+`"`)
	return Object{move.Replace(o.Path), move.Replace(o.JSON)}
}

// Stream returns some objects as one file.
func Stream(objects []Object) string {
	var all strings.Builder
	for _, o := range objects {
		all.WriteString("---\n" + o.JSON + "\n")
	}
	return all.String()
}

const gatewayAPI = "gateway.networking.k8s.io/v1"

// object takes the fields beside the metadata, without braces.
func object(apiVersion, kind, namespace, name, fields string) Object {
	resource := strings.NewReplacer("Policy", "Policie", "Proxy", "Proxie", "Ingress", "Ingresse").Replace(kind) + "s"
	return Object{
		Path: fmt.Sprintf("/apis/%s/namespaces/%s/%s", apiVersion, namespace, strings.ToLower(resource)),
		JSON: fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"namespace": %q, "name": %q}, %s}`,
			apiVersion, kind, namespace, name, fields),
	}
}

// list joins at least one item.
func list(count int, item func(i int) string) string {
	items := make([]string, max(count, 1))
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

func each(count int, build func(i int) Object) (objects []Object) {
	for i := range count {
		objects = append(objects, build(i))
	}
	return objects
}

func namespace(name string) Object {
	return Object{"/api/v1/namespaces", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`, name)}
}

// Platform returns what is there before the team comes: the Gateway edge/shared, and the namespaces.
func (s Shape) Platform() []Object {
	objects := []Object{namespace("edge"), namespace("other"), namespace(Team), gateway("edge", "*.example.com")}
	if s.Grants {
		objects = append(objects, grant("example.com", "edge"), grant("apps.example.com", "other"), grant("heavy.example.com", Team))
	}
	if s.Floor {
		objects = append(objects, policy("edge", "floor", "Gateway", "shared", "", 0))
	}
	return objects
}

// Bystander returns another team's route on the shared Gateway, with its policy and its host.
func Bystander(n int) (objects []Object, host string) {
	name := fmt.Sprint("app-", n)
	host = name + ".apps.example.com"
	spec := fmt.Sprintf(`"spec": {"parentRefs": [{"namespace": "edge", "name": "shared"}], "hostnames": [%q]}`, host)
	return []Object{object(gatewayAPI, "HTTPRoute", "other", name, spec), policy("other", name, "HTTPRoute", name, "", 0)}, host
}

// Objects returns the team's, in the order in which it writes them.
func (s Shape) Objects() []Object {
	first := s.ofOneTeam()
	objects := slices.Clone(first)
	for i := 1; i < s.Teams; i++ {
		rename := strings.NewReplacer(Team, fmt.Sprint(Team, i))
		objects = append(objects, namespace(rename.Replace(Team)))
		for _, o := range first {
			objects = append(objects, Object{rename.Replace(o.Path), rename.Replace(o.JSON)})
		}
	}
	return objects
}

func (s Shape) ofOneTeam() (objects []Object) {
	if s.OwnGateway {
		objects = append(objects, gateway(Team, "*.heavy.test"))
	}
	first, second := each(s.Routes, s.route), each(s.Policies, s.policy)
	if s.PoliciesFirst {
		first, second = second, first
	}
	// ListenerSets that no route names come last, so that they find the others in place.
	if sets := each(s.ListenerSets, s.listenerSet); s.Parents > 0 {
		first = append(sets, first...)
	} else {
		second = append(second, sets...)
	}
	for _, more := range [][]Object{
		first, second, each(s.Ingresses, s.ingress), each(s.HTTPProxies, proxy),
		each(s.AuthConfigs, s.authConfig), each(s.AuthorizationPolicies, s.authorizationPolicy), each(s.Secrets, s.secret),
	} {
		objects = append(objects, more...)
	}
	return objects
}

// String names what is set.
func (s Shape) String() string {
	var set []string
	for field := range strings.FieldsSeq(strings.Trim(fmt.Sprintf("%+v", plain(s)), "{}")) {
		if !strings.HasSuffix(field, ":0") && !strings.HasSuffix(field, ":false") && !strings.HasSuffix(field, ":") {
			set = append(set, strings.TrimSuffix(field, ":true"))
		}
	}
	return strings.Join(set, " ")
}

// plain has no String method.
type plain Shape
