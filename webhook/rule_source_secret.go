package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/internal/trace"
)

// maxAccessReviews bounds the requests that one build can make us send.
const maxAccessReviews = 32

// errNoMatch is the one reason for choosing no Secret that a new build is not warned of.
var errNoMatch = errors.New("no Secret matches")

// sourceSecretRule: a new build with a git source and no Secret of its own gets the best Secret of its
// namespace that the requesting user may read. That Secret is chosen again when the repository changes,
// when the object is copied or replaced, and at every write if the object asks for that. What the rule
// refuses, the chain turns into a warning.
type sourceSecretRule struct {
	kind    sources.Kind
	secrets Secrets
}

func (r sourceSecretRule) check(ctx context.Context, req *request[struct{}]) Verdict {
	if !r.secrets.Covers(req.Namespace) {
		return admit("--source-namespaces leaves out its namespace")
	}
	build, plan, err := r.plan(req.AdmissionRequest)
	switch {
	case err != nil:
		return malformed("the object cannot be read: %v", plainJSONError(err))
	case plan.Leave != "":
		return withChoice(ctx, admit(plan.Leave), sources.Choice{Patch: plan.Patch})
	case req.Namespace == "":
		return malformed("request.namespace is missing")
	}
	user := &secretReader{secrets: r.secrets, user: req.UserInfo, allowed: map[string]bool{}}
	if plan.InPlace {
		user.allowed[plan.Previous] = true
	}
	matches, err := r.choose(ctx, req.Namespace, build, plan, user)
	_, inDoubt := errors.AsType[lookupError](err)
	switch {
	case err == nil:
		best := matches[0]
		v := Verdict{Reason: fmt.Sprintf("Secret %s matches", best.Secret.Name), Warnings: user.tieWarnings(ctx, best, matches[1:])}
		return withChoice(ctx, v, build.Give(best))
	case inDoubt && plan.InPlace:
		return warn("hostwarden left the source secret %q as it is: %v", plan.Previous, errors.Unwrap(err))
	case plan.Previous != "":
		// Also when in doubt: a build that fails is better than a password at the wrong host.
		if errors.Is(err, errNoMatch) {
			err = errors.New("no Secret matches the repository now; name one in the build if it needs one")
		}
		return withChoice(ctx, warn("hostwarden removed the source secret %q that it had chosen: %v", plan.Previous, err), build.Withdraw())
	case errors.Is(err, errNoMatch):
		return admit(err.Error())
	}
	return refuse("%v", err)
}

func withChoice(ctx context.Context, v Verdict, choice sources.Choice) Verdict {
	trace.Report(ctx, choice)
	v.Patch = choice.Patch.JSON()
	return v
}

func (r sourceSecretRule) plan(req *admissionv1.AdmissionRequest) (*sources.Object, sources.Plan, error) {
	var old *sources.Object
	build, err := r.kind.Decode(req.Object.Raw)
	if err == nil && req.Operation == admissionv1.Update {
		old, err = r.kind.Decode(req.OldObject.Raw)
	}
	if err != nil {
		return nil, sources.Plan{}, err
	}
	var options metav1.UpdateOptions
	_ = json.Unmarshal(req.Options.Raw, &options) // without options, no field manager is named
	return build, sources.PlanFor(old, build, options.FieldManager), nil
}

// lookupError says that the Secrets, or the user's rights, could not be read.
type lookupError struct{ cause error }

func (e lookupError) Error() string {
	return e.cause.Error() + "; name a Secret in the build, or create it again"
}

func (e lookupError) Unwrap() error { return e.cause }

// choose returns the ranked matches from the first that the user may read, or why there is none.
func (r sourceSecretRule) choose(ctx context.Context, namespace string, build *sources.Object, plan sources.Plan,
	user *secretReader,
) ([]sources.Match, error) {
	switch {
	case build.URI == "":
		return nil, errors.New("the build has no git source")
	case build.Exempt != "":
		return nil, errors.New(build.Exempt + "; name a Secret in the build if it needs one")
	}
	clone, err := r.kind.Clone(build.URI)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the repository's URI cannot be matched safely: %w; correct it, or name a Secret in the build", err)
	case clone.Fault() != "":
		return nil, errors.New(clone.Fault())
	}
	matches, seen, err := r.search(ctx, namespace, clone.Repository, user, func(secrets []*index.Secret) []sources.Match {
		ranked := clone.Rank(secrets)
		if i := slices.IndexFunc(ranked, func(m sources.Match) bool { return m.Secret.Name == plan.Prefer }); i > 0 {
			return slices.Concat(ranked[i:i+1], ranked[:i], ranked[i+1:])
		}
		return ranked
	})
	switch {
	case err != nil:
		return nil, lookupError{err}
	case len(matches) > 0:
		return matches, nil
	case user.denied:
		return nil, fmt.Errorf("user %q may not get any Secret that matches the repository; "+
			"ask for that permission, or name a Secret in the build", user.user.Username)
	}
	// No Secret is chosen either way, so a failure here only costs the reason.
	if unsuitable, _ := user.fromFirstReadable(ctx, clone.Unsuitable(seen)); len(unsuitable) > 0 {
		why := fmt.Sprintf("Secret %q does not suit: %s", unsuitable[0].Secret.Name, clone.WhyNot(unsuitable[0]))
		return nil, errors.New(why + "; annotate one that does, or name a Secret in the build")
	}
	return nil, errNoMatch
}

// search also returns the Secrets that it has looked at. The cache may lag behind the very kubectl apply
// that holds the build, so its answer counts only if it has a winner, and that is still stored as cached.
func (r sourceSecretRule) search(ctx context.Context, namespace string, repository index.Repository, user *secretReader,
	rank func([]*index.Secret) []sources.Match,
) (matches []sources.Match, seen []*index.Secret, err error) {
	matches, err = user.fromFirstReadable(ctx, rank(r.secrets.Cached(namespace, repository)))
	if err != nil {
		return nil, nil, err
	}
	if len(matches) > 0 {
		if unchanged, err := r.secrets.Unchanged(ctx, matches[0].Secret); unchanged || err != nil {
			return matches, nil, err
		}
	}
	// After a winner that has changed, the cache is known to lag.
	seen, err = r.secrets.Current(ctx, namespace, repository, len(matches) > 0)
	if err != nil {
		return nil, nil, err
	}
	user.denied = false
	matches, err = user.fromFirstReadable(ctx, rank(seen))
	return matches, seen, err
}

// secretReader is the user of one request. Every Secret that a verdict names has passed through it.
type secretReader struct {
	secrets Secrets
	user    authenticationv1.UserInfo
	// allowed holds the answers so far, by the Secret's name.
	allowed map[string]bool
	// denied is whether a match was passed over.
	denied bool
}

func (u *secretReader) fromFirstReadable(ctx context.Context, matches []sources.Match) ([]sources.Match, error) {
	for i, match := range matches {
		allowed, known := u.allowed[match.Secret.Name]
		if !known {
			if len(u.allowed) == maxAccessReviews {
				return nil, fmt.Errorf("user %q may not get any of the %d best matching Secrets", u.user.Username, maxAccessReviews)
			}
			var err error
			// An error ends the search: going on could hand out a worse Secret than the user is due.
			allowed, err = u.secrets.MayGet(ctx, u.user, match.Secret)
			if err != nil {
				return nil, err
			}
			u.allowed[match.Secret.Name] = allowed
		}
		if allowed {
			return matches[i:], nil
		}
		u.denied = true
		klog.FromContext(ctx).V(4).Info("Passed over a Secret that the user may not get",
			"secret", match.Secret.ID(), "user", printable(u.user.Username))
	}
	return nil, nil
}

// tieWarnings names the first rival that the user may read. One that is hidden from them is no tie.
func (u *secretReader) tieWarnings(ctx context.Context, best sources.Match, rest []sources.Match) []string {
	tied := 0
	for tied < len(rest) && best.Ties(rest[tied]) {
		tied++
	}
	rivals, _ := u.fromFirstReadable(ctx, rest[:tied]) // the choice stands, also if this cannot be told
	if len(rivals) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Secrets %q and %q match the repository with patterns of one length, and the first by name is used; "+
		"make one pattern longer, or name a Secret in the build", best.Secret.Name, rivals[0].Secret.Name)}
}
