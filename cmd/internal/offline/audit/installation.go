package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/informers"
)

// auditInstallation finds what keeps an installed hostwarden from its work. The statuses that it has left
// then say nothing of the present.
func (a auditor) auditInstallation(ctx context.Context, l *offline.Loader) {
	installed := l.Installed
	if installed == nil {
		return
	}
	fail := func(message string) {
		deployment := report.Object{Kind: "Deployment", Namespace: installed.Namespace, Name: offline.InstalledName}
		a.out.Add(report.Failure, "installation", deployment, message)
	}
	if installed.ReadyReplicas == 0 {
		fail("no replica is ready, so no write is reviewed and no new route is protected; see the events and the log of its pods")
	}
	if (a.Rules.Has(options.FQDN) || a.Rules.Has(options.Auth)) && lacksWebhook(ctx, l) {
		fail("no ValidatingWebhookConfiguration calls it, so nothing is refused; install the chart again")
	}
	if l.Counts[string(offline.PolicyKind)] > 0 && lacksLeader(ctx, l, time.Now()) {
		fail("no replica holds the Lease " + informers.LeaderLease + ", so no auth object is written; see the log of its pods")
	}
}

// lacksWebhook goes by the path, since a configuration may be written by hand.
func lacksWebhook(ctx context.Context, l *offline.Loader) bool {
	type configuration = admissionregistrationv1.ValidatingWebhookConfiguration
	const path = "/v1/validate"
	callsUs := func(w admissionregistrationv1.ValidatingWebhook) bool {
		if service := w.ClientConfig.Service; service != nil {
			return service.Namespace == l.Installed.Namespace && service.Path != nil && strings.HasPrefix(*service.Path, path)
		}
		return w.ClientConfig.URL != nil && strings.Contains(*w.ClientConfig.URL, path)
	}
	found, api := false, admissionregistrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	read := l.IfAllowed(func() bool {
		return offline.Each(ctx, l, api, func(c *configuration) { found = found || slices.ContainsFunc(c.Webhooks, callsUs) })
	})
	return read && !found
}

func lacksLeader(ctx context.Context, l *offline.Loader, now time.Time) bool {
	var lease *coordinationv1.Lease
	api := coordinationv1.SchemeGroupVersion.WithResource("leases")
	read := l.IfAllowed(func() bool {
		return l.Read(api, func() (err error) {
			lease, err = informers.NewResource[coordinationv1.Lease](l.Client, api).Lookup(ctx, l.Installed.Namespace, informers.LeaderLease)
			return err
		})
	})
	if !read || lease == nil {
		return read
	}
	// This clock is not the replica's.
	const skew = time.Minute
	held := lease.Spec
	return held.HolderIdentity == nil || *held.HolderIdentity == "" || held.RenewTime == nil || now.Sub(held.RenewTime.Time) > skew
}
