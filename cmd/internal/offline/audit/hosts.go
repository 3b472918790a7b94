package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/webhook"
)

func (a auditor) auditHosts(ctx context.Context) {
	h := a.Hosts
	if h.Enforces(hosts.HTTPProxy) {
		a.auditClasses(ctx)
	}
	names := sets.New[string]()
	for _, o := range h.All() {
		names.Insert(hosts.OfKeys(h.Everywhere().Keys(o))...)
		a.auditDomains(o)
	}
	finder := h.FindAll()
	for host := range names {
		a.auditDuplicates(host, finder.Find(host))
	}
	for _, g := range h.Grants.All() {
		if g.Problem != "" {
			grant := a.Describe(offline.GrantKind, &g.Meta)
			a.out.Add(report.Failure, "domain", grant, "it is invalid, and so closes its domain to all: "+g.Problem)
		}
	}
	a.AddGrantFaults(a.out, h.Grants.All())
	h.OmitUnlabelled(&a.out.Header)
}

// auditClasses asks the chain, once for each class, about an HTTPProxy that has nothing else.
func (a auditor) auditClasses(ctx context.Context) {
	h := offline.NewHosts(a.Rules)
	h.Rules.WarnNamespaces = nil
	chain, verdicts := webhook.HostChain(hosts.HTTPProxy, h.Competition(), h, h, false), map[string]webhook.Verdict{}
	for _, p := range a.Hosts.Objects[hosts.HTTPProxy].All() {
		v, known := verdicts[p.Class]
		if !known {
			bare := fmt.Appendf(nil, `{"spec": {"ingressClassName": %s}}`, offline.Encode(p.Class))
			v = chain.Review(ctx, &admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: bare}})
			verdicts[p.Class] = v
		}
		if v.Refusal != nil {
			a.out.Add(report.Failure, v.Rule, a.DescribeHolder(p), v.Refusal.Message)
		}
	}
}

func (a auditor) auditDomains(o *hosts.Object) {
	refusals := a.Hosts.Refusals(o)
	for _, host := range slices.Sorted(maps.Keys(refusals)) {
		a.out.Add(report.Failure, "domain", a.DescribeHolder(o), refusals[host])
	}
}

// auditDuplicates gives an error for a clash that is enforced, and a warning if others add to it.
func (a auditor) auditDuplicates(host string, all []*hosts.Object) {
	rules := a.Hosts.Everywhere()
	enforced := a.Hosts.Competition().Duplicates(host, all)
	for key, holders := range rules.Duplicates(host, all) {
		add := func(severity report.Severity, clash []*hosts.Object, note string) {
			message := rules.DescribeDuplicate(clash[0], key, clash) + note
			a.out.Add(severity, "fqdn", a.DescribeHolder(clash[0]), message, a.DescribeHolders(clash)...)
		}
		if clash := enforced[key]; clash != nil {
			add(report.Failure, clash, "")
		}
		if len(holders) > len(enforced[key]) {
			add(report.Warning, holders, offline.NotEnforced)
		}
	}
}
