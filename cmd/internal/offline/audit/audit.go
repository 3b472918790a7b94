// Package audit owns the command audit, which lists what is stored and breaks a rule.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/lists"
)

type auditor struct {
	*offline.World
	out *report.Findings
}

// Run lists what is wrong in a cluster already, or what of that concerns the namespace that was asked about.
func Run(ctx context.Context, e *offline.Estate) *report.Findings {
	out := report.NewFindings("audit")
	defer out.Sort()
	out.Header = e.LiveHeader("audit")
	a := auditor{e.World(&out.Header), out}
	for _, o := range e.Live {
		if !o.IsGenerated() && o.Kind != offline.NamespaceKind {
			out.Checked[string(o.Kind)]++
		}
	}
	a.auditHosts(ctx)
	a.auditAuth()
	a.auditServices()
	a.auditSecrets()
	a.auditInstallation()
	own := func(obj report.Object) bool { return e.Asked() == "" || obj.Namespace == e.Asked() }
	out.Findings = lists.Where(out.Findings, func(f report.Finding) bool { return own(f.Object) || slices.ContainsFunc(f.Related, own) })
	return out
}

// auditServices finds each Service that needs a credential on one host and none on another. An open path beside
// the guarded ones on one host is how a public path is made.
func (a auditor) auditServices() {
	type place struct{ service, host, via string }
	rows := inventory.Survey(a.World, &report.Header{}).Rows // hosts says what it leaves out
	guardedAt, guarding := sets.New[place](), map[string]*inventory.Row{}
	for row, way := range inventory.Ways(rows) {
		for _, service := range way.Services {
			if way.Access == report.AccessChecked || way.Access == report.AccessExternal {
				guardedAt.Insert(place{service, row.Host, row.Via()})
				guarding[service] = cmp.Or(guarding[service], row)
			}
		}
	}
	for row, way := range inventory.Ways(rows) {
		for _, service := range way.Services {
			at, guarded := place{service, row.Host, row.Via()}, guarding[service]
			if guarded == nil || guardedAt.Has(at) || !way.Access.MayBeOpen() || way.Access == report.AccessUnknown {
				continue
			}
			guardedAt.Insert(at) // once is enough
			a.out.Add(report.Warning, "open-service", row.Object, fmt.Sprintf(
				"it leads from host %q to Service %s without a credential, which host %q asks for; guard it too, or give it a Service of its own",
				row.Host, service, guarded.Host), guarded.Object)
		}
	}
}

// auditInstallation finds what keeps an installed hostwarden from its work. The statuses that it has left
// then say nothing of the present.
func (a auditor) auditInstallation() {
	if a.Cluster == nil || a.Cluster.Installed == nil {
		return
	}
	fail := func(message string) {
		deployment := report.Object{Kind: "Deployment", Namespace: a.Cluster.Installed.Namespace, Name: offline.InstalledName}
		a.out.Add(report.Failure, "installation", deployment, message)
	}
	if a.Cluster.Installed.ReadyReplicas == 0 {
		fail("no replica is ready, so no write is reviewed and no new route is protected; see the events and the log of its pods")
	}
	if a.NoWebhook && (a.Rules.Has(options.FQDN) || a.Rules.Has(options.Auth)) {
		fail("no ValidatingWebhookConfiguration calls it, so nothing is refused; install the chart again")
	}
	if a.NoLeader && a.out.Checked[string(offline.PolicyKind)] > 0 {
		fail("no replica holds the Lease " + informers.LeaderLease + ", so no auth object is written; see the log of its pods")
	}
}
