package webhook

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

// Reviewer judges the requests for one resource.
type Reviewer interface {
	Review(ctx context.Context, req *admissionv1.AdmissionRequest) Verdict
}

// request is a create or an update, with its objects decoded.
type request[T any] struct {
	*admissionv1.AdmissionRequest
	object *T
	// old is nil for a create.
	old *T
	// specKept is the answer of sameSpec, once it has been asked.
	specKept *bool
}

func (r *request[T]) dryRun() bool { return r.DryRun != nil && *r.DryRun }

// rule is one step of a chain. Its name is a metric label.
type rule[T any] struct {
	name  string
	check func(context.Context, *request[T]) Verdict
}

// chain runs rules in order until one refuses. It sees only creates and updates of the resource
// itself: deletes and writes to a subresource always pass.
type chain[T any] struct {
	rules []rule[T]
	// build, if set, makes the objects in place of index.DecodeWith.
	build index.Builder[T]
	// soften, if set, turns each refusal into a warning with this prefix.
	soften string
}

// Review implements Reviewer.
func (c chain[T]) Review(ctx context.Context, req *admissionv1.AdmissionRequest) Verdict {
	result := Verdict{Rule: "none", Reason: "no rule applies"}
	if req.SubResource != "" || req.Operation == admissionv1.Delete || req.Operation == admissionv1.Connect {
		return result
	}
	decoded, err := c.decodeRequest(req)
	if err != nil {
		c.merge(&result, "decode", malformed("%v", err))
		return result
	}
	for _, r := range c.rules {
		v := r.run(ctx, decoded)
		c.merge(&result, r.name, v)
		if result.Refusal != nil || v.final {
			break
		}
	}
	return result
}

// merge adds the verdict of one rule to that of the chain.
func (c chain[T]) merge(result *Verdict, rule string, v Verdict) {
	if v.Refusal != nil && c.soften != "" {
		v.Warnings, v.Refusal = append(v.Warnings, c.soften+v.Refusal.Message), nil
	}
	if v.Outcome() != "admitted" || v.Reason != "" && result.Outcome() == "admitted" {
		result.Rule, result.Reason = rule, v.Reason
	}
	result.Refusal = v.Refusal
	result.Warnings = append(result.Warnings, v.Warnings...)
	if v.Patch != nil {
		result.Patch = v.Patch
	}
}

// run confines a panic to its request.
func (r rule[T]) run(ctx context.Context, req *request[T]) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			klog.FromContext(ctx).Error(fmt.Errorf("%v", cause), "Rule panicked", "rule", r.name, "stack", string(debug.Stack()))
			v = refusal(http.StatusInternalServerError, metav1.StatusReasonInternalError,
				fmt.Sprintf("hostwarden's %s rule failed on this request; its log has the details", r.name))
		}
	}()
	return r.check(ctx, req)
}

func (c chain[T]) decodeRequest(req *admissionv1.AdmissionRequest) (*request[T], error) {
	if req.Operation != admissionv1.Create && req.Operation != admissionv1.Update {
		return nil, fmt.Errorf("request.operation %q is unknown", req.Operation)
	}
	decoded := &request[T]{AdmissionRequest: req}
	var err error
	decoded.object, err = c.decodeObject("request.object", req.Object.Raw)
	if err != nil {
		return nil, err
	}
	if req.Operation == admissionv1.Update {
		decoded.old, err = c.decodeObject("request.oldObject", req.OldObject.Raw)
		if err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

func (c chain[T]) decodeObject(field string, raw []byte) (*T, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, fmt.Errorf("%s is missing or null", field)
	}
	build := c.build
	if build == nil {
		build = index.DecodeWith[T]
	}
	obj, err := build(func(wire any) error { return utiljson.Unmarshal(raw, wire) })
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", field, plainJSONError(err))
	}
	return obj, nil
}
