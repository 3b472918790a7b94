// Package external owns recognising auth that is not hostwarden's. It says that a login is there, and never how good it is.
//
// To add a product, write a file with a function from a Place to its guards, and name that in Policies.Guards.
package external

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Place is a rule on one host, in one class or on one Gateway.
type Place struct {
	serving.Rule
	Host string
	// Root is the object that names the host. It is the rule's own, unless it includes that.
	Root *offline.Object
	// Controller is the name of what serves the class or the Gateway, or failing that the name of the class.
	Controller string
	// Gateway is zero in a class. Listeners are those of its listeners that may serve the rule, if it is known.
	Gateway   offline.Identity
	Listeners []string
}

// Guard is a login at a Place.
type Guard struct {
	// Object has its settings, and By names its way, such as auth-url.
	Object *offline.Object
	By     string
	// Partly says that some requests are known to pass without it.
	Partly bool
}

// Policies are other people's policies.
type Policies struct {
	world *offline.World
	// aimed has them under each object that they name, and under a namespace alone if they select by labels there.
	aimed map[offline.Identity][]*policy
}

// policy is what all kinds of policy have.
type policy struct {
	*offline.Object
	TargetRef       target
	TargetRefs      []target
	TargetSelectors []struct {
		Kind string
		metav1.LabelSelector
	}
	// Selector is for pods.
	Selector *metav1.LabelSelector
	// istio is read on first use.
	istio *istioPolicy
}

type target struct{ Kind, Name, SectionName string }

func (p *policy) targets() []target {
	return lists.Where(append(slices.Clip(p.TargetRefs), p.TargetRef), func(t target) bool { return t.Name != "" })
}

func readPolicy(o *offline.Object) *policy {
	p := &policy{}
	o.ReadSpec(p)
	p.Object = o
	return p
}

// ForRoutesOnly reports whether a policy, ours or not, names each of its targets, and none is a Gateway.
func ForRoutesOnly(o *offline.Object) bool {
	p := readPolicy(o)
	isRoute := func(t target) bool { return strings.HasSuffix(t.Kind, "Route") }
	return p.targets() != nil && p.TargetSelectors == nil && lists.All(p.targets(), isRoute)
}

// In returns the policies of a world.
func In(w *offline.World) *Policies {
	all := &Policies{world: w, aimed: map[offline.Identity][]*policy{}}
	for _, id := range slices.SortedFunc(maps.Keys(w.Objects), offline.Identity.Compare) {
		if o := w.Objects[id]; id.Kind.IsPolicy() && id.Kind != offline.PolicyKind && !o.HasOurLabel() {
			p := readPolicy(o)
			targets := p.targets()
			if targets == nil || p.TargetSelectors != nil {
				targets = append(targets, target{})
			}
			for _, t := range targets {
				at := offline.Identity{Kind: offline.Kind(t.Kind), Namespace: o.Namespace, Name: t.Name}
				all.aimed[at] = append(all.aimed[at], p)
			}
		}
	}
	return all
}

// Guards returns the logins at a place.
func (all *Policies) Guards(p Place) []Guard {
	return slices.Concat(nginx(p), contour(p), all.envoyGateway(p), all.kuadrant(p), all.istio(p))
}

// controllers are words by which a controller, or a class that is named after it, is known.
var controllers = strings.Fields("nginx contour traefik haproxy istio envoy kong cilium openshift alb gce gke")

// mayBe reports whether the controller is one of some products, or is not known to be another.
func (p Place) mayBe(products ...string) bool {
	named := func(word string) bool { return strings.Contains(p.Controller, word) }
	return slices.ContainsFunc(products, named) || !slices.ContainsFunc(controllers, named)
}

// on returns the policies of a kind that are for an object, or for all of some of its sections. Those for sections come first.
func (all *Policies) on(kind offline.Kind, id offline.Identity, sections ...string) []*policy {
	var forSections, forWhole []*policy
	for _, p := range slices.Concat(all.aimed[id], all.aimed[offline.Identity{Namespace: id.Namespace}]) {
		names := func(section string) bool {
			return slices.Contains(p.targets(), target{string(id.Kind), id.Name, section})
		}
		switch {
		case p.Kind != kind:
		case names("") || p.selects(all.world.Objects[id]):
			forWhole = append(forWhole, p)
		case len(sections) > 0 && lists.All(sections, names):
			forSections = append(forSections, p)
		}
	}
	return append(forSections, forWhole...)
}

func (p *policy) selects(o *offline.Object) bool {
	for _, s := range p.TargetSelectors {
		if o != nil && s.Kind == string(o.Kind) && matches(&s.LabelSelector, o.Metadata.Labels) {
			return true
		}
	}
	return false
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

// nearest returns the policy of a kind that counts on a route: the route's own replaces the Gateway's, also if it has no login.
func (all *Policies) nearest(kind offline.Kind, p Place) *policy {
	if p.Root.Kind != offline.RouteKind && p.Root.Kind != "GRPCRoute" {
		return nil
	}
	return cmp.Or(slices.Concat(all.on(kind, p.Root.Identity, p.Name), all.on(kind, p.Gateway, p.Listeners...))...)
}
