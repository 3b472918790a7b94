// Package audit owns the command audit, which lists what is stored and breaks a rule.
package audit

import (
	"context"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

type auditor struct {
	*offline.World
	out *report.Findings
}

// Run lists what is wrong in a cluster already, or what of that concerns its Namespace.
func Run(ctx context.Context, rules options.Rules, cluster *offline.Cluster) *report.Findings {
	a := auditor{offline.NewWorld(rules), report.NewFindings("audit")}
	defer a.out.Sort()
	l := cluster.Loader(a.World, &a.out.Header)
	a.out.Checked = l.Counts
	l.AsAllowed(func() {
		if rules.Has(options.FQDN) {
			a.auditHosts(ctx, l)
		}
		if rules.Has(options.Auth) {
			a.auditAuth(ctx, l)
		}
		if rules.Has(options.SourceSecrets) {
			a.auditSecrets(ctx, l)
		}
		if cluster.Namespace == "" || cluster.Installed != nil && cluster.Installed.Namespace == cluster.Namespace {
			a.auditInstallation(ctx, l)
		}
	})
	if cluster.Namespace != "" {
		own := func(obj report.Object) bool { return obj.Namespace == cluster.Namespace }
		a.out.Findings = slices.DeleteFunc(a.out.Findings, func(f report.Finding) bool {
			return !own(f.Object) && !slices.ContainsFunc(f.Related, own)
		})
	}
	return a.out
}
