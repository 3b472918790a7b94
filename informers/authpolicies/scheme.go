package authpolicies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

// Schemes checks auth schemes against the installed AuthConfig CRD.
type Schemes struct {
	configs informers.Resource[authgen.AuthConfig]
}

// NewSchemes returns a checker that needs no cache, and the permission to create AuthConfigs.
func NewSchemes(client *informers.Client) Schemes {
	return Schemes{informers.NewResource[authgen.AuthConfig](client, authgen.AuthConfigResource())}
}

// CheckScheme makes a strict dry run, and returns what is wrong with the scheme, if anything. An error
// means that it could not tell.
func (s Schemes) CheckScheme(ctx context.Context, p *index.AuthPolicy) (string, error) {
	_, err := s.configs.Create(ctx, authgen.Trial(p), informers.WriteOptions{DryRun: true, Strict: true})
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
	return "", fmt.Errorf("a dry run on %s failed: %w", s.configs, err)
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
