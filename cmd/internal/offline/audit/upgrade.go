package audit

import (
	"bytes"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// auditUpgrade gives those steps of the changelog that no stored object is at fault for, while an earlier release is installed.
func (a auditor) auditUpgrade() {
	earlier := []string{"0.1.0", "0.2.0", "0.3.0"}
	if a.Cluster == nil || a.Cluster.Installed == nil || !slices.Contains(earlier, a.Cluster.Installed.Version) {
		return
	}
	step := func(obj report.Object, message string) { a.out.Add(report.Warning, "upgrade", obj, message) }
	deployment := report.Object{Kind: "Deployment", Namespace: a.Cluster.Installed.Namespace, Name: offline.InstalledName}
	if len(a.Secrets.Builds) > 0 && len(a.Secrets.Scope.Namespaces) == 0 {
		step(deployment, "the upgrade ends the job source-secrets, which has builds here; "+
			"set sourceSecrets.namespaces, or sourceSecrets.allNamespaces=true")
	}
	if len(a.Auth.Policies) > 0 {
		step(deployment, "after the upgrade its AuthPolicies need Istio 1.27 or later, Authorino's namespace in the provider, "+
			"and an Authorino that watches the Gateways' namespaces; see to these first, since hostwarden cannot")
	}
	for _, p := range a.Auth.Policies {
		if bytes.Contains(p.Spec.AuthScheme, []byte("request.url_path")) {
			step(a.Describe(offline.PolicyKind, &p.Meta),
				"its scheme reads request.url_path; if that opens a path, give the path a route of its own")
		}
	}
}
