package audit

import (
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/sources"
)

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
