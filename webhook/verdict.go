package webhook

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Verdict is the answer of a rule, or of a chain. The zero value admits.
type Verdict struct {
	// Rule is set by the chain: the rule that refused, else the last that had something to say.
	Rule string
	// Refusal is nil if the request is admitted.
	Refusal  *metav1.Status
	Warnings []string
	// Patch is a JSON Patch for a mutating review.
	Patch []byte
	// Reason says, for the log, why a request is admitted.
	Reason string
	// final ends the chain, also if the request is admitted or its refusal becomes a warning.
	final bool
}

func final(v Verdict) Verdict {
	v.final = true
	return v
}

func admit(reason string) Verdict { return Verdict{Reason: reason} }

func warn(format string, args ...any) Verdict {
	return Verdict{Warnings: []string{fmt.Sprintf(format, args...)}}
}

// refuse is for a request that would get the same answer again.
func refuse(format string, args ...any) Verdict {
	return refusal(http.StatusForbidden, metav1.StatusReasonForbidden, fmt.Sprintf(format, args...))
}

// malformed is for a request that cannot be judged as it is written.
func malformed(format string, args ...any) Verdict {
	return refusal(http.StatusBadRequest, metav1.StatusReasonBadRequest, fmt.Sprintf(format, args...))
}

// retryLater is for a request that we cannot judge now. kubectl and client-go retry it unasked.
func retryLater(format string, args ...any) Verdict {
	return retryable(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, fmt.Sprintf(format, args...))
}

// slowDown is retryLater for a request that we have no room for.
func slowDown(format string, args ...any) Verdict {
	return retryable(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, fmt.Sprintf(format, args...))
}

func retryable(code int32, reason metav1.StatusReason, message string) Verdict {
	v := refusal(code, reason, message+"; try again")
	v.Refusal.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return v
}

func refusal(code int32, reason metav1.StatusReason, message string) Verdict {
	return Verdict{Refusal: &metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: printable(message)}}
}

// Outcome names the verdict for logs and metrics: admitted, warned, patched, refused or retry.
func (v Verdict) Outcome() string {
	switch {
	case v.Refusal != nil && v.Refusal.Details != nil && v.Refusal.Details.RetryAfterSeconds > 0:
		return "retry"
	case v.Refusal != nil:
		return "refused"
	case v.Patch != nil:
		return "patched"
	case len(v.Warnings) > 0:
		return "warned"
	default:
		return "admitted"
	}
}

func (v Verdict) response(req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	resp := &admissionv1.AdmissionResponse{UID: req.UID, Allowed: v.Refusal == nil, Result: v.Refusal}
	for _, warning := range v.Warnings {
		resp.Warnings = append(resp.Warnings, printable(warning))
	}
	if v.Refusal == nil && v.Patch != nil {
		resp.Patch, resp.PatchType = v.Patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return resp
}

// printable makes a message safe for a terminal and bounds its length. The API server would also
// drop a warning that holds a control character.
func printable(message string) string {
	const limit = 4096
	if len(message) > limit {
		message = message[:limit/2] + " ... " + message[len(message)-limit/2:]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, message)
}
