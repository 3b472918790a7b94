package audit

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/webhook"
)

// notEnforced ends a warning that would be an error with other --host-kinds.
const notEnforced = " (not enforced: see --host-kinds)"

func (a auditor) auditHosts(ctx context.Context, l *offline.Loader) {
	h := a.Hosts
	l.LoadHosts(ctx)
	if h.Enforces(hosts.HTTPProxy) {
		a.auditClasses(ctx)
	}
	names := sets.New[string]()
	for _, o := range h.All() {
		names.Insert(o.Hosts...)
		a.auditDomains(o)
	}
	for host := range names {
		a.auditDuplicates(host)
	}
	for _, g := range h.Grants.All() {
		if g.Problem != "" {
			a.out.Add(report.Failure, "domain", a.Describe(offline.GrantKind, &g.Meta), "it is invalid, and so closes its domain to all: "+g.Problem)
		}
	}
	if len(h.Unlabelled) > 0 {
		a.out.Omit(h.DescribeUnlabelled())
	}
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
	if len(a.Hosts.Competition().Keys(o)) == 0 {
		return
	}
	for _, host := range o.Hosts {
		switch refusal := a.Hosts.Refusal(o.Namespace, host); {
		case refusal == "":
		case a.Hosts.Enforces(o.Kind):
			a.out.Add(report.Failure, "domain", a.DescribeHolder(o), refusal)
		default:
			a.out.Add(report.Warning, "domain", a.DescribeHolder(o), refusal+notEnforced)
		}
	}
}

// auditDuplicates gives an error for a clash among the enforced kinds, and a warning if others add to it.
func (a auditor) auditDuplicates(host string) {
	rules := a.Hosts.Competition()
	enforced := rules.Duplicates(host, a.Hosts.ByHost(host))
	for key, holders := range rules.Duplicates(host, a.Hosts.Named(host, hosts.Kinds())) {
		if clash := enforced[key]; clash != nil {
			a.out.Add(report.Failure, "fqdn", a.DescribeHolder(clash[0]), rules.DescribeDuplicate(clash[0], key, clash), a.DescribeHolders(clash)...)
		}
		if len(holders) > len(enforced[key]) {
			a.out.Add(report.Warning, "fqdn", a.DescribeHolder(holders[0]), rules.DescribeDuplicate(holders[0], key, holders)+notEnforced, a.DescribeHolders(holders)...)
		}
	}
}
