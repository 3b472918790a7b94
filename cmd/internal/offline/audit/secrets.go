package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/sources"
)

func (a auditor) auditSecrets(ctx context.Context, l *offline.Loader) {
	s := a.Secrets
	namespaces := s.Scope.NamespacesToList()
	if l.Namespace != "" {
		namespaces = slices.DeleteFunc([]string{l.Namespace}, func(own string) bool { return !s.Scope.HasNamespace(own) })
	}
	for _, namespace := range namespaces {
		// With the Secrets unread, each that was chosen would seem to be gone.
		if !l.LoadSecrets(ctx, namespace, sources.AllTypes()...) {
			continue
		}
		for _, k := range s.Scope.Kinds {
			l.IfAllowed(func() bool { return l.Load(ctx, offline.Kind(k.Name), namespace) })
		}
	}
	for _, secret := range s.All() {
		if secret.Type != sources.OtherType {
			offline.AddInvalidPatterns(a.out, a.Describe(offline.SecretKind, &secret.Meta), secret)
		}
	}
	for _, build := range s.Chosen {
		a.auditChoice(build)
	}
}

// auditChoice finds what the webhook cannot: it fails open, and hears of no change to a Secret.
func (a auditor) auditChoice(build *sources.Object) {
	name := build.Chosen()
	fail := func(fault string, related ...report.Object) {
		a.out.Add(report.Failure, "source-secret", a.Describe(offline.Kind(build.Kind.Name), &build.Meta),
			fmt.Sprintf("the Secret %q that hostwarden chose %s; remove it together with the annotation hostwarden.io/source-secret to have it chosen again, or name another", name, fault),
			related...)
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
