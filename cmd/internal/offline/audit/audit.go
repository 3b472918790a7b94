// Package audit owns the command audit, which lists what is stored and breaks a rule.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/webhook"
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
	a.auditUpgrade()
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
				"it leads from host %q to Service %s without a credential, which host %q asks for; "+
					"guard it too, or give it a Service of its own",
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

func (a auditor) auditAuth() {
	// With routes or Gateways unread, every policy would seem to have lost its target.
	if a.Auth.Partial && a.Asked() == "" {
		return
	}
	picture := a.Auth.Picture()
	changes := picture.Upgrade()
	for _, change := range changes {
		a.out.Add(report.Warning, "auth-upgrade", a.DescribeRoute(change.Route),
			fmt.Sprintf("with this release, on host %q of Gateway %s, %s", change.Host, change.Gateway.ID(), change.Message))
	}
	// Before an upgrade no stored object is the intended one, and none is at fault for that.
	isFormer := func(o *generated.Object) bool { return o.Former != nil }
	upgrading := a.Auth.Comparable && slices.ContainsFunc(slices.Collect(maps.Values(a.Auth.Stored.Objects)), isFormer)
	if upgrading {
		a.out.Omit("whether the policies are enforced, since their objects are those of an earlier release")
	}
	a.auditPolicies(picture, upgrading)
	a.auditGateways(picture)
	a.auditStored()
}

// auditPolicies works acceptance out afresh, so that it needs no running hostwarden.
func (a auditor) auditPolicies(picture *preview.Picture, upgrading bool) {
	failed := sets.New[*auth.Policy]()
	for _, p := range picture.Sorted {
		switch policy := a.Standing(p); {
		case !policy.Accepted:
			a.out.Add(report.Failure, "auth-accepted", policy.Object, "it is not accepted: "+policy.Problem)
		case upgrading && p.Caveat != nil:
			a.out.Add(report.Failure, "auth-enforced", policy.Object, "it will not be enforced: "+p.Caveat.Message)
		case policy.Problem != "" && !upgrading:
			a.out.Add(report.Failure, "auth-enforced", policy.Object, "it is not enforced: "+policy.Problem)
		default:
			continue
		}
		failed.Insert(p)
	}
	for _, e := range picture.Exposures() {
		if e.Unsettled && !upgrading && !failed.HasAny(e.Meant, e.Judge) {
			a.out.Add(report.Failure, "auth-stored", a.DescribeRoute(e.Route),
				fmt.Sprintf("on host %q of Gateway %s, the stored objects may not do what the policies say: %s",
					e.Host, e.Gateway.ID(), e.Why))
		}
	}
}

// auditGateways finds what may keep the policies on a Gateway from taking effect.
func (a auditor) auditGateways(picture *preview.Picture) {
	for _, g := range picture.Gateways {
		if len(g.Scopes) == 0 {
			continue
		}
		if second := g.SecondProvider(); second != "" {
			a.out.Add(report.Warning, "auth-enforced", a.Describe(offline.GatewayKind, &g.Meta), second)
		}
		for _, hazard := range g.Hazards {
			meta := &index.Meta{Namespace: hazard.Object.Namespace, Name: hazard.Object.Name}
			a.out.Add(report.Failure, "auth-routing", a.Describe(offline.Kind(hazard.Object.Kind), meta), hazard.Message)
		}
	}
	for namespace := range picture.Used {
		if full := picture.Overdrawn(namespace); full != "" {
			a.out.Add(report.Warning, "auth-routing", report.Object{Kind: string(offline.NamespaceKind), Name: namespace}, full)
		}
	}
}

// auditStored finds the generated objects that have no policy, and the AuthConfigs that Authorino may prefer to ours.
func (a auditor) auditStored() {
	if a.Auth.Partial {
		return // the policy may be one that could not be read
	}
	for _, o := range preview.Orphans(a.Auth.Objects, a.Auth.Stored) {
		a.out.Add(report.Warning, "auth-orphan", offline.DescribeGenerated(o.ID()), fmt.Sprintf(
			"it stays in force, and follows no route, since AuthPolicy %s was deleted with its CRD or while hostwarden was not running; "+
				"apply the policy again, or delete its objects, which opens what they protect", o.Owner))
	}
	isLookupKey := func(host string) bool {
		return host == index.AnyHost || strings.HasPrefix(host, "policy/") || strings.HasPrefix(host, "open/")
	}
	for id, o := range a.Auth.Stored.Objects {
		switch {
		case id.Kind != generated.Config || len(a.Auth.Policies) == 0:
		case !o.Ours() && slices.ContainsFunc(o.Hosts, isLookupKey):
			a.out.Add(report.Failure, "auth-config", offline.DescribeGenerated(id), fmt.Sprintf(
				"it is not hostwarden's, and its host %q can take a policy's lookup key; remove that host",
				lists.Where(o.Hosts, isLookupKey)[0]))
		case o.Ours() && o.Place == generated.Place{}:
			a.out.Add(report.Failure, "auth-config", offline.DescribeGenerated(id),
				"it has hostwarden's label under a name that hostwarden did not give it, so it is never updated, "+
					"and may keep a lookup key from its policy; delete it, or remove the label if it is meant to stay")
		}
	}
}

func (a auditor) auditSecrets() {
	s := a.Secrets
	for _, secret := range s.All() {
		if secret.Type != sources.OtherType {
			a.out.Checked[string(offline.SecretKind)]++
			offline.AddInvalidPatterns(a.out, a.Describe(offline.SecretKind, &secret.Meta), secret)
		}
	}
	for _, build := range s.Builds {
		if build.Chosen() != "" {
			a.auditChoice(build)
		} else if build.LacksSecret() {
			a.auditLack(build)
		}
	}
}

// chooseAgain is the way out of every finding about a build's Secret.
const chooseAgain = "annotate it with " + sources.ChooseAnnotation + "=true and apply it again"

// auditLack only warns, since the repository may be public.
func (a auditor) auditLack(build *sources.Object) {
	clone, err := build.Kind.Clone(build.URI)
	if err != nil {
		return
	}
	if matches := clone.Rank(a.Secrets.Cached(build.Namespace, clone.Repository)); len(matches) > 0 {
		secret := matches[0].Secret
		a.out.Add(report.Warning, "source-secret", a.Describe(offline.Kind(build.Kind.Name), &build.Meta),
			fmt.Sprintf("it has no Secret, and %q now matches its repository; %s, or name a Secret", secret.Name, chooseAgain),
			a.Describe(offline.SecretKind, &secret.Meta))
	}
}

// auditChoice finds what the webhook cannot: it hears of no change to a Secret.
func (a auditor) auditChoice(build *sources.Object) {
	name := build.Chosen()
	fail := func(fault string, related ...report.Object) {
		a.out.Add(report.Failure, "source-secret", a.Describe(offline.Kind(build.Kind.Name), &build.Meta),
			fmt.Sprintf("the Secret %q that hostwarden chose %s; %s, or name another", name, fault, chooseAgain), related...)
	}
	secret := a.Secrets.Get(build.Namespace, name)
	if secret == nil {
		fail("is gone")
		return
	}
	clone, err := build.Kind.Clone(build.URI)
	_, matches := sources.MatchOf(secret, clone.Repository)
	switch related := a.Describe(offline.SecretKind, &secret.Meta); {
	case err != nil || !matches:
		fail("no longer matches its repository", related)
	case build.Exempt != "":
		fail("no longer suits: "+build.Exempt, related)
	case clone.Objection(secret.Type) != "":
		fail("no longer suits: "+clone.Objection(secret.Type), related)
	}
}
