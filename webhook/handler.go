package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/klog/v2"
)

const (
	// defaultTimeout is the API server's own default for a webhook, and maxTimeout its maximum.
	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
)

// Routes gives the Reviewer for each resource that one path handles.
type Routes map[schema.GroupResource]Reviewer

// Observer hears of every answered review.
type Observer func(rule, outcome string, took time.Duration)

// reviewHandler speaks AdmissionReview on one path.
type reviewHandler struct {
	routes  Routes
	limits  *limits
	observe Observer
	// mutating handlers seldom refuse for lack of room: the jobs behind them are conveniences.
	mutating bool
}

func (h reviewHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	logger := klog.FromContext(r.Context())
	body, release, failure := h.limits.readBody(w, r)
	defer release()
	var req *admissionv1.AdmissionRequest
	if failure == nil {
		var err error
		req, err = decodeReview(body)
		if err != nil {
			failure = &httpFailure{http.StatusBadRequest, err.Error()}
		}
	}
	if failure != nil {
		logger.V(2).Info("Rejected a request", "status", failure.status, "reason", failure.message)
		failure.write(w)
		h.observe("decode", failure.outcome(), time.Since(start))
		return
	}

	ctx, cancel := context.WithDeadline(r.Context(), start.Add(budget(r.URL.Query().Get("timeout"))))
	defer cancel()
	verdict := h.review(ctx, req)
	logVerdict(logger, req, verdict)
	h.observe(verdict.Rule, verdict.Outcome(), time.Since(start))

	reply := admissionv1.AdmissionReview{Response: verdict.response(req)}
	reply.SetGroupVersionKind(reviewKind())
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(&reply); err != nil {
		logger.V(2).Info("Could not send a verdict", "uid", req.UID, "reason", err)
	}
}

func (h reviewHandler) review(ctx context.Context, req *admissionv1.AdmissionRequest) Verdict {
	resource := schema.GroupResource{Group: req.Resource.Group, Resource: req.Resource.Resource}
	reviewer, handled := h.routes[resource]
	if !handled {
		v := warn("hostwarden has no rule here for %q and did not check it; see its --features and its webhook configuration", resource)
		v.Rule = "none"
		return v
	}
	leave, err := h.limits.enter(req.Namespace)
	if err != nil {
		v := slowDown("%v", err)
		if h.mutating && mayPassUnjudged(reviewer, req) {
			v = warn("%v; the object is admitted unchanged", err)
		}
		v.Rule = "overload"
		return v
	}
	defer leave()
	protectConnection(ctx)
	return reviewer.Review(ctx, req)
}

func reviewKind() schema.GroupVersionKind {
	return admissionv1.SchemeGroupVersion.WithKind("AdmissionReview")
}

func decodeReview(body []byte) (*admissionv1.AdmissionRequest, error) {
	var review admissionv1.AdmissionReview
	if err := utiljson.Unmarshal(body, &review); err != nil {
		return nil, fmt.Errorf("the body is not an AdmissionReview: %w", plainJSONError(err))
	}
	switch req := review.Request; {
	case review.GroupVersionKind() != reviewKind():
		return nil, fmt.Errorf("the body has apiVersion %q and kind %q; send an admission.k8s.io/v1 AdmissionReview",
			review.APIVersion, review.Kind)
	case req == nil:
		return nil, errors.New("the AdmissionReview has no request")
	case req.UID == "":
		return nil, errors.New("the AdmissionReview has no request.uid")
	case req.Resource.Resource == "":
		return nil, errors.New("the AdmissionReview has no request.resource")
	}
	return review.Request, nil
}

// budget is how long a review may take, given the API server's ?timeout=. That is rounded up to a
// second, and our own refusal says more than its time-out would, so we stop well before.
func budget(timeout string) time.Duration {
	limit, err := time.ParseDuration(timeout)
	if err != nil || limit <= 0 {
		limit = defaultTimeout
	}
	limit = min(limit, maxTimeout)
	return max(limit-1500*time.Millisecond, limit/2)
}

func logVerdict(logger klog.Logger, req *admissionv1.AdmissionRequest, v Verdict) {
	level, reason := 2, v.Reason
	switch {
	case v.Refusal != nil:
		reason = v.Refusal.Message
	case v.Outcome() == "admitted":
		level = 4
	}
	if logger := logger.V(level); logger.Enabled() {
		logger.Info("Reviewed", "verdict", v.Outcome(), "rule", v.Rule, "reason", printable(reason), "warnings", v.Warnings,
			"operation", printable(string(req.Operation)), "resource", printable(req.Resource.Resource),
			"object", klog.KRef(printable(req.Namespace), printable(req.Name)),
			"user", printable(req.UserInfo.Username), "dryRun", req.DryRun != nil && *req.DryRun, "uid", printable(string(req.UID)))
	}
}
