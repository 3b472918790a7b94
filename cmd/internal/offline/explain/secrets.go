package explain

import (
	"context"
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

// Repo says which Secret of src.Namespace a new build would get, and why each other one loses.
func Repo(ctx context.Context, src offline.Source, buildKind sources.Kind, uri string) (*report.Repo, error) {
	clone, err := buildKind.Clone(uri)
	if err != nil {
		return nil, fmt.Errorf("the URI cannot be matched safely, so a build gets no Secret: %w", err)
	}
	if !src.Rules.Has(options.SourceSecrets) {
		return nil, errors.New("--features leaves out source-secrets, the job that chooses Secrets")
	}
	out := &report.Repo{
		Header: report.Header{Command: "explain repo"}, Repository: clone.Repository.String(), Namespace: src.Namespace, BuildKind: string(buildKind.Name),
	}
	covered := src.Rules.Sources.HasNamespace(src.Namespace)
	w := explainer{src.Picture(&out.Header, func(l *offline.Loader) {
		if covered && l.LoadSecrets(ctx, src.Namespace, sources.AllTypes()...) && len(l.World.Secrets.All()) == 0 {
			out.NamespaceMissing = l.LacksNamespace(ctx, src.Namespace)
		}
	})}
	if out.NamespaceLeftOut = !covered; len(out.Errors) > 0 || !covered {
		return out, nil
	}
	if !src.Rules.Sources.HasKind(buildKind.Name) {
		out.Omit("that --source-kinds leaves out " + out.BuildKind + ", so this holds only once it is added there")
	}
	ranked := map[*index.Secret]bool{}
	matches := clone.Rank(w.Secrets.Cached(src.Namespace, clone.Clone))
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
	for _, secret := range slices.SortedFunc(slices.Values(w.Secrets.All()), func(a, b *index.Secret) int { return strings.Compare(a.Name, b.Name) }) {
		if secret.Namespace == src.Namespace && secret.Annotated() && !ranked[secret] {
			out.Secrets = append(out.Secrets, w.loser(secret, clone))
		}
	}
	return out, nil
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
