package install

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestADefaultInstallReadsNoTeamsSecret(t *testing.T) {
	for _, line := range grants(t) {
		own := line == "Role secrets[] [create]" || strings.HasPrefix(line, "Role secrets[hostwarden-ca]")
		if strings.Contains(line, " subjectaccessreviews") || strings.Contains(line, " secrets") && !own {
			t.Errorf("it has the right %s", line)
		}
	}
	objects := render(t)
	if cluster.OfKind(objects, "MutatingWebhookConfiguration") != nil {
		t.Error("it has a webhook for builds")
	}
	e2e.Contains(t, fmt.Sprint(cluster.OfKind(objects, "Deployment")), "--features=fqdn,auth ")
}

func TestAnUpgradeDoesNotEndSourceSecretsInSilence(t *testing.T) {
	in := newInstallation(t)
	upgrade := func(values ...string) error {
		_, err := in.Helm(t.Context(), append([]string{"upgrade", "hostwarden", "manifests/chart", "--reset-values"}, values...)...)
		return err
	}
	const all = "--set=sourceSecrets.allNamespaces=true"
	// With this value the installed role is that of an earlier release's defaults.
	in.MustHelm(t, "install", "hostwarden", "manifests/chart", "--create-namespace", all)
	e2e.Must(t, upgrade("--dry-run=server")) // no build API is served

	e2e.Must(t, in.InstallCRDs(t.Context(), cluster.GitRepositories))
	e2e.Must(t, upgrade("--dry-run=server")) // nor is any of the configured kinds
	const flux = "--set=sourceSecrets.kinds={GitRepository}"
	e2e.Contains(t, fmt.Sprint(upgrade(flux)), "serves GitRepository", "set sourceSecrets.allNamespaces=true")
	for _, choice := range []string{all, "--set=sourceSecrets.namespaces={default}", "--set=features={fqdn,auth}"} {
		e2e.Must(t, upgrade("--dry-run=server", flux, choice))
	}

	// An installation that does not have the job loses nothing.
	e2e.Must(t, upgrade(flux, "--set=features={fqdn,auth}"))
	e2e.Must(t, upgrade(flux))
}

func TestUninstallingLeavesOnlyWhatTheRunbookNames(t *testing.T) {
	in := installWithHelm(t)
	enforces(t, in.Suite)
	r := in.deployment.Replicas[0]
	e2e.Eventually(t, func() error { return errorUnless(r.Metrics().Sum("hostwarden_leader") == 1, "it does not lead") })
	in.MustShell(t, e2e.Blocks(t, "docs/runbook.md", "Uninstalling")[0])
	r.Stop()
	e2e.Must(t, r.DeletePod(t.Context()))
	in.MustKubectl(t, "", "delete", "endpointslice", "hostwarden", "-n", cluster.Namespace) // which the test has made
	want := []string{
		"customresourcedefinition.apiextensions.k8s.io/authpolicies.hostwarden.io",
		"customresourcedefinition.apiextensions.k8s.io/domaingrants.hostwarden.io",
		"lease.coordination.k8s.io/hostwarden-leader", "lease.coordination.k8s.io/hostwarden-reservations",
		"namespace/hostwarden", "secret/hostwarden-ca",
	}
	if diff := cmp.Diff(want, in.ours()); diff != "" {
		t.Errorf("(-named +left):\n%s", diff)
	}
}

// ours lists, sorted, the objects of any resource that have hostwarden in their name, short of the tests' own.
func (in *installation) ours() []string {
	resources := in.MustShell(in.t, "kubectl api-resources --verbs=list,delete -o name")
	names := in.MustShell(in.t, "kubectl get -A -o name "+strings.Join(strings.Fields(resources), ",")+" 2>/dev/null")
	return slices.Sorted(slices.Values(slices.DeleteFunc(strings.Fields(names), func(name string) bool {
		_, own, _ := strings.Cut(name, "/")
		return !strings.Contains(own, "hostwarden") || strings.HasPrefix(name, "apiservice.")
	})))
}

func TestAKSLeavesOurWebhooksAlone(t *testing.T) {
	objects := render(t, "sourceSecrets.allNamespaces=true")
	for _, kind := range []string{"Validating", "Mutating"} {
		if labels := cluster.OfKind(objects, kind+"WebhookConfiguration").GetLabels(); labels["admissions.enforcer/disabled"] != "true" {
			t.Errorf("the %s configuration has the labels %v", kind, labels)
		}
	}
}
