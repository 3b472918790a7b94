package audit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
)

func (a auditor) auditAuth() {
	// With routes or Gateways unread, every policy would seem to have lost its target.
	if a.Auth.Partial && a.Asked() == "" {
		return
	}
	a.auditOrphans()
	a.AddTooHeavy(a.out, report.Warning, nil)
	if wanted := a.Auth.Picture(); len(wanted.Policies) > 0 {
		a.auditPolicies(wanted.Policies)
		a.auditStored(wanted)
		a.auditAuthConfigs(wanted.Policies)
	}
}

// auditStored finds the routes that the stored objects leave more open than the policies mean to.
func (a auditor) auditStored(wanted *preview.Picture) {
	if !a.Auth.Stored {
		return
	}
	meant := wanted.Exposures()
	for i, e := range a.Auth.StoredPicture(wanted.Policies).Exposures() {
		if e.Access() >= preview.Unknown || e.Access() >= meant[i].Access() || meant[i].Meant == nil {
			continue
		}
		policy := meant[i].Meant.Policy
		a.out.Add(report.Failure, "auth-stored", a.Describe(offline.Kind(e.Route.Kind()), &e.Route.Meta), fmt.Sprintf(
			"requests for host %q on Gateway %s pass without a credential, although AuthPolicy %s is meant to check them: %s",
			e.Host, e.Gateway, policy.ID(), cmp.Or(e.Why, "its objects are not stored; see whether hostwarden is running")),
			a.Describe(offline.PolicyKind, &policy.Meta))
	}
}

// auditPolicies works acceptance out afresh, so that it needs no running hostwarden.
func (a auditor) auditPolicies(results map[string]*preview.Settled) {
	for _, result := range results {
		if second := result.SecondProvider(); second != "" {
			a.out.Add(report.Warning, "auth-enforced", a.Describe(offline.PolicyKind, &result.Policy.Meta), second)
		}
		switch policy := a.Standing(result); {
		case !policy.Accepted:
			a.out.Add(report.Failure, "auth-accepted", policy.Object, "it is not accepted: "+policy.Problem)
		case policy.Problem != "":
			a.out.Add(report.Failure, "auth-enforced", policy.Object, "it is not enforced: "+policy.Problem)
		}
	}
}

// auditAuthConfigs finds the AuthConfigs of others that Authorino may prefer to ours.
func (a auditor) auditAuthConfigs(results map[string]*preview.Settled) {
	type held struct {
		host   string
		policy *index.AuthPolicy
	}
	// below has, for each wildcard, the first host of ours that it covers.
	ours, below := map[string]held{}, map[string]held{}
	for _, r := range results {
		for _, host := range r.Hosts {
			ours[host] = held{host, r.Policy}
			for _, wider := range index.WiderHosts(host) {
				if first, ok := below[wider]; !ok || host < first.host {
					below[wider] = ours[host]
				}
			}
		}
	}
	judge := func(obj report.Object, host string) {
		name, _, _ := strings.Cut(host, ":") // Authorino tries host:port first
		for _, form := range index.HostAndWider(name) {
			if h, ok := ours[form]; ok {
				a.out.Add(report.Failure, "auth-config", obj, fmt.Sprintf(
					"it is not hostwarden's, and its host %q takes requests for %q from AuthPolicy %s; remove the host from one of them", host, h.host, h.policy.ID()),
					a.Describe(offline.PolicyKind, &h.policy.Meta))
				return
			}
		}
		if h, ok := below[host]; ok {
			a.out.Add(report.Warning, "auth-config", obj, fmt.Sprintf(
				"it is not hostwarden's, and its wildcard %q can keep %q from AuthPolicy %s; run Authorino with --allow-superseding-host-subsets", host, h.host, h.policy.ID()),
				a.Describe(offline.PolicyKind, &h.policy.Meta))
		}
	}
	for _, c := range a.Auth.StoredConfigs() {
		obj := offline.DescribeGenerated(&c.Header)
		switch {
		case !c.Ours():
			for _, host := range c.Hosts {
				judge(obj, host)
			}
		case c.Owner.Name == "":
			a.out.Add(report.Failure, "auth-config", obj, "it has hostwarden's label under a name that hostwarden did not give it, so it is never updated, "+
				"and may keep its hosts from their policy; delete it, or remove the label if it is meant to stay")
		}
	}
}
