package authpolicies

import (
	"bytes"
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
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

// schemeRetrial is how soon a refused scheme is tried again, since its CRD may be upgraded.
const schemeRetrial = 5 * time.Minute

// CheckScheme makes a strict dry run, and returns what is wrong with the scheme, if anything. An error
// means that it could not tell.
func (j *Job) CheckScheme(ctx context.Context, p *index.AuthPolicy) (string, error) {
	check, err := checkScheme(ctx, j.caches.configs.client, p)
	return check.problem, err
}

// schemeCheck is the outcome of a dry run.
type schemeCheck struct {
	// trial is what was sent, and answer how it would be stored, or nil.
	trial, answer *generated.AuthConfig
	scheme        []byte
	problem       string
	at            time.Time
}

// schemeProblem makes a dry run only for a scheme that has not had one.
func (c *controller) schemeProblem(ctx context.Context, p *index.AuthPolicy) (string, error) {
	name, scheme := nameOf(p), p.Spec.AuthScheme
	wasGood := p.Status.LastGood != nil && bytes.Equal(p.Status.LastGood.AuthScheme, scheme)
	if wasGood || spec.Validate(p, c.options.Options) != nil {
		c.schemeChecks.Delete(name)
		return "", nil
	}
	last, _ := c.schemeChecks.Load(name)
	check, _ := last.(schemeCheck)
	if !bytes.Equal(check.scheme, scheme) || check.problem != "" && time.Since(check.at) >= schemeRetrial {
		var err error
		check, err = checkScheme(ctx, c.caches.configs.client, p)
		if err != nil {
			return "", err
		}
		c.schemeChecks.Store(name, check)
	}
	if check.problem != "" {
		c.enqueueAfter(name, schemeRetrial-time.Since(check.at))
	}
	return check.problem, nil
}

// checkedAs returns how a policy's last dry run would have been stored, if that had the scheme of config.
func (c *controller) checkedAs(policy types.NamespacedName, config *generated.AuthConfig) *generated.AuthConfig {
	last, _ := c.schemeChecks.Load(policy)
	if check, _ := last.(schemeCheck); check.answer != nil && bytes.Equal(check.trial.Scheme, config.Scheme) {
		return check.answer
	}
	return nil
}

func checkScheme(ctx context.Context, configs client[generated.AuthConfig], p *index.AuthPolicy) (schemeCheck, error) {
	check := schemeCheck{trial: generated.Trial(p), scheme: p.Spec.AuthScheme, at: time.Now()}
	answer, err := configs.Create(ctx, check.trial, informers.WriteOptions{DryRun: true, Strict: true})
	if err == nil {
		check.answer = answer
	}
	check.problem = schemeProblem(err)
	if err == nil || check.problem != "" {
		return check, nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && !informers.IsMissingPermission(err) {
		switch status.ErrStatus.Code {
		case http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusUnprocessableEntity:
			// A quota or someone's admission rule: those come after the search for unknown fields, and
			// may only mind the trial's name or host. If they refuse the real write, the status says so.
			return check, nil
		}
	}
	return check, fmt.Errorf("a dry run on %s failed: %w", configs, err)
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
