package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// Repo says which Secret of the estate's namespace a new build would get, and why each other one loses.
func Repo(e *offline.Estate, buildKind sources.Kind, uri string) (*report.Repo, error) {
	clone, err := buildKind.Clone(uri)
	if err != nil {
		return nil, fmt.Errorf("the URI cannot be matched safely, so a build gets no Secret: %w", err)
	}
	if !e.Rules.Has(options.SourceSecrets) {
		return nil, errors.New("--features leaves out source-secrets, the job that chooses Secrets")
	}
	namespace := e.Namespace
	out := &report.Repo{
		Header:     e.Header("explain repo"),
		Repository: clone.Repository.String(), Namespace: namespace, BuildKind: buildKind.Name, Fault: clone.Fault(),
	}
	covered := e.Rules.Sources.HasNamespace(namespace)
	w := explainer{e.World(&out.Header)}
	out.NamespaceMissing = covered && e.Cluster != nil && w.LacksNamespace(namespace)
	out.NamespaceLeftOut = !covered
	if len(out.Errors) > 0 || !covered {
		return out, nil
	}
	if !e.Rules.Sources.HasKind(buildKind.Name) {
		out.Omit("that --source-kinds leaves out " + out.BuildKind + ", so this holds only once it is added there")
	}
	out.Stored = w.stored(namespace, clone.Repository)
	ranked := map[*index.Secret]bool{}
	matches := clone.Rank(w.Secrets.Cached(namespace, clone.Repository))
	for i, match := range matches {
		outcome, reason := report.Shorter, fmt.Sprintf("%s matches, but is shorter than %s", match.Pattern, matches[0].Pattern)
		if i == 0 {
			outcome, reason, out.Winner = report.Winner, fmt.Sprintf("%s matches", match.Pattern), &match.Secret.Name
			out.Omit("whether the user who creates the build may get the Secret; if not, the next that matches is tried")
		} else if match.Ties(matches[0]) {
			outcome, reason = report.Tie, fmt.Sprintf("%s matches and is as long as the winner's, whose name comes first", match.Pattern)
		}
		ranked[match.Secret] = true
		out.Secrets = append(out.Secrets, w.candidate(match.Secret, outcome, match.Pattern.String(), reason))
	}
	byName := func(a, b *index.Secret) int { return strings.Compare(a.Name, b.Name) }
	for _, secret := range slices.SortedFunc(slices.Values(w.Secrets.All()), byName) {
		if secret.Namespace == namespace && secret.Annotated() && !ranked[secret] {
			out.Secrets = append(out.Secrets, w.loser(secret, clone))
		}
	}
	return out, nil
}

// LikelyKind returns the first of the job's kinds that can fetch from a URI, or else the very first.
func LikelyKind(scope sources.Scope, uri string) sources.Kind {
	for _, k := range scope.Kinds {
		if clone, err := k.Clone(uri); err == nil && clone.Fault() == "" {
			return k
		}
	}
	return scope.Kinds[0]
}

// stored returns the objects of a namespace that fetch from a repository, however they spell it.
func (w explainer) stored(namespace string, repository index.Repository) (stored []report.StoredSource) {
	for id, build := range w.Secrets.Builds {
		if its, err := index.ParseRepository(build.URI); err == nil && its == repository && id.Namespace == namespace {
			source := report.StoredSource{Object: w.Describe(id.Kind, &build.Meta), Secret: build.Secret}
			source.Chosen, source.Exempt = build.Chosen() != "", build.Exempt
			stored = append(stored, source)
		}
	}
	slices.SortFunc(stored, func(a, b report.StoredSource) int { return strings.Compare(a.Object.String(), b.Object.String()) })
	return stored
}

func (w explainer) loser(secret *index.Secret, clone sources.Clone) report.Candidate {
	if match, matches := sources.MatchOf(secret, clone.Repository); matches {
		return w.candidate(secret, report.WrongType, match.Pattern.String(), clone.WhyNot(match))
	}
	var reasons []string
	for _, pattern := range secret.Patterns {
		reasons = append(reasons, fmt.Sprintf("%s does not match the %s", pattern, pattern.Mismatch(clone.Repository)))
	}
	return w.candidate(secret, report.NoMatch, "", reasons...)
}

func (w explainer) candidate(secret *index.Secret, outcome report.Outcome, pattern string, reasons ...string) report.Candidate {
	for _, invalid := range secret.Invalid {
		reasons = append(reasons, invalid.String())
	}
	return report.Candidate{Object: w.Describe(offline.SecretKind, &secret.Meta), Outcome: outcome, Pattern: pattern, Reasons: reasons}
}
