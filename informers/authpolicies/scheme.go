package authpolicies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

// schemeRetrial is how soon a refused scheme is tried again, since its CRD may be upgraded.
const schemeRetrial = 5 * time.Minute

// CheckScheme makes a strict dry run, and returns what is wrong with the scheme, if anything. An error
// means that it could not tell.
func (j *Job) CheckScheme(ctx context.Context, p *index.AuthPolicy) (string, error) {
	return j.caches.checkScheme(ctx, p)
}

func (c *caches) checkScheme(ctx context.Context, p *index.AuthPolicy) (string, error) {
	configs := c.generated[generated.Config].client
	_, err := configs.Create(ctx, generated.Trial(p), informers.WriteOptions{DryRun: true, Strict: true})
	if problem := schemeProblem(err); err == nil || problem != "" {
		return problem, nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && !informers.IsMissingPermission(err) {
		switch status.ErrStatus.Code {
		case http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusUnprocessableEntity:
			// A quota or someone's admission rule: those come after the search for unknown fields, and
			// may only mind the trial's name or host. If they refuse the real write, the status says so.
			return "", nil
		}
	}
	return "", fmt.Errorf("a dry run on %s failed: %w", configs, err)
}

// schemeVerdict is what the AuthConfig CRD has said of a scheme.
type schemeVerdict struct {
	schemeDigest, problem string
	at                    time.Time
}

// applySchemeVerdicts puts what this term has learnt in place of what the policies' statuses say.
func (c *controller) applySchemeVerdicts(objects auth.Objects) {
	for name, value := range c.schemes.Range {
		if p, verdict := objects.Policies[name.(types.NamespacedName)], value.(schemeVerdict); p != nil && p.SchemeDigest == verdict.schemeDigest {
			checked := *p
			checked.SchemeProblem = verdict.problem
			objects.PutPolicy(&checked)
		}
	}
}

// forgetSchemeVerdicts drops those whose policy has gone.
func (c *controller) forgetSchemeVerdicts(all auth.Objects) {
	for name := range c.schemes.Range {
		if all.Policies[name.(types.NamespacedName)] == nil {
			c.schemes.Delete(name)
		}
	}
}

// schemeTasks try again the schemes that were refused.
func (p *pass) schemeTasks() (tasks []*task) {
	for _, policy := range p.cluster.Sorted {
		if policy.SchemeProblem == "" {
			continue
		}
		name := policy.NamespacedName()
		t := &task{id: generated.ID{Kind: "authScheme", NamespacedName: name}, payer: name.Namespace, priority: afterWrites}
		if last, known := p.schemes.Load(name); known && last.(schemeVerdict).schemeDigest == policy.SchemeDigest {
			t.delay = schemeRetrial - p.now().Sub(last.(schemeVerdict).at)
		}
		t.run = func(ctx context.Context) error {
			problem, err := p.caches.checkScheme(ctx, policy.AuthPolicy)
			if err == nil {
				p.schemes.Store(name, schemeVerdict{policy.SchemeDigest, problem, p.now()})
			}
			return err
		}
		tasks = append(tasks, t)
	}
	return tasks
}

// schemeProblem words a refusal by the AuthConfig CRD in terms of the policy, and without the values
// that the API server quotes. It is empty for any other error.
func schemeProblem(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return ""
	}
	const wayOut = "; see kubectl explain authconfig.spec"
	if _, fields, strict := strings.Cut(status.ErrStatus.Message, "strict decoding error: "); strict && apierrors.IsBadRequest(err) {
		return strings.ReplaceAll(fields, `field "spec.`, `field "spec.authScheme.`) +
			": the installed AuthConfig CRD would drop it, which can let requests through; correct or remove it" + wayOut
	}
	if !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return ""
	}
	var causes []string
	for _, cause := range status.ErrStatus.Details.Causes {
		if text := describeCause(cause); text != "" {
			causes = append(causes, text)
		}
	}
	if causes == nil {
		return ""
	}
	slices.Sort(causes) // the API server's order varies, and a message that did would be written again
	return "the installed AuthConfig CRD refuses the scheme: " + strings.Join(slices.Compact(causes), "; ") + wayOut
}

func describeCause(cause metav1.StatusCause) string {
	message := withoutValue(cause.Message)
	if rest, ok := strings.CutPrefix(cause.Field, "spec"); ok {
		return "spec.authScheme" + rest + ": " + strings.TrimPrefix(message, cause.Field+" in body ")
	}
	if rest, ok := strings.CutPrefix(message, `"spec`); ok { // a oneOf names its field only here
		return `"spec.authScheme` + rest
	}
	return ""
}

// withoutValue turns `Invalid value: "secret": must be ...` into `must be ...`.
func withoutValue(message string) string {
	kind, rest, found := strings.Cut(message, " value: ")
	if !found || strings.Contains(kind, " ") || kind == "Required" {
		return message
	}
	dec := json.NewDecoder(strings.NewReader(rest))
	if dec.Decode(&json.RawMessage{}) == nil {
		if detail, ok := strings.CutPrefix(rest[dec.InputOffset():], ": "); ok {
			return detail
		}
	}
	return kind + " value"
}
