package webhook

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	// wouldRefuse opens a refusal that has become a warning.
	wouldRefuse = "hostwarden would refuse this: "
	notChecked  = "hostwarden did not check its hosts: %v"
	outOfTime   = "hostwarden ran out of time to judge its hosts"
)

// hostRules is what the rules of the fqdn job are made from.
type hostRules struct {
	rules      hosts.Rules
	registry   hosts.Registry
	namespaces hosts.Namespaces
	// warnOnly admits whatever the rules refuse.
	warnOnly bool
}

// HostChain returns the rules for one kind of object that holds hosts. With warnOnly they admit
// everything, and warn of what they would refuse.
func HostChain(kind hosts.Kind, rules hosts.Rules, registry hosts.Registry, namespaces hosts.Namespaces, warnOnly bool) Reviewer {
	h := hostRules{rules, registry, namespaces, warnOnly}
	c := hostChain{kind: kind, chain: chain[hosts.Object]{build: rules.Builder(kind), rules: []rule[hosts.Object]{
		{"class", classRule{h}.check},
		{"fqdn", h.awaitCaches},
		{"fqdn", sizeRule{h}.check},
		{"domain", domainRule{h}.check},
		{"domain", effectsRule{h}.check},
		// This one reserves, so it stays last: a refusal by another rule must reserve nothing.
		{"fqdn", fqdnRule{h}.check},
	}}}
	if warnOnly {
		c.soften = wouldRefuse
	}
	return c
}

type hostChain struct {
	chain[hosts.Object]
	kind hosts.Kind
}

// Review implements Reviewer.
func (c hostChain) Review(ctx context.Context, req *admissionv1.AdmissionRequest) Verdict {
	if req.SubResource == "status" && c.kind.Describe().BuiltIn {
		req = new(*req)
		req.SubResource = ""
	}
	return c.chain.Review(ctx, req)
}

// awaitCaches comes before the rules that read them. An object that needs only its grants waits for none.
func (h hostRules) awaitCaches(ctx context.Context, req *request[hosts.Object]) Verdict {
	if !h.rules.Guards(req.object) {
		return Verdict{}
	}
	switch err := h.registry.Await(ctx, req.object.Kind); {
	case errors.Is(err, hosts.ErrDoneWithout):
		return final(warn(notChecked, err))
	case err != nil:
		return final(retryLater("hostwarden is not ready: %v", err))
	}
	return Verdict{}
}

// refuseUnlessWarned is refuse for what takes nothing from an enforced namespace.
func (h hostRules) refuseUnlessWarned(ctx context.Context, namespace, message string) Verdict {
	if h.namespaces.WarnOnly(ctx, namespace) {
		return warn("%s%s", wouldRefuse, message)
	}
	return refuse("%s", message)
}
