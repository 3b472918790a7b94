package webhook

import (
	"bytes"
	"errors"
	"reflect"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hostwarden/hostwarden/index"
)

// Most of a review's cost is JSON. To keep its objects as bytes and decode them later would parse each
// twice, so a sound create or update is decoded in one pass, straight into the chain's slim type. Whatever
// is out of the ordinary is decoded again step by step, which finds the words for the fault.

// onePassDecoder is a Reviewer that knows the type of its objects.
type onePassDecoder interface {
	// decodeInOnePass returns a request with a parsed object, or nil if the review is not ordinary.
	decodeInOnePass(body []byte) *admissionv1.AdmissionRequest
}

// decode returns the request in a body, in one pass where it can.
func (routes Routes) decode(body []byte) (*admissionv1.AdmissionRequest, error) {
	// The API server names the resource near the start. This is only a guess, which the result must confirm.
	head := body[:min(len(body), 512)]
	for resource, reviewer := range routes {
		decoder, ok := reviewer.(onePassDecoder)
		if !ok || !bytes.Contains(head, []byte(`"resource":"`+resource.Resource+`"`)) {
			continue
		}
		if req := decoder.decodeInOnePass(body); req != nil && resourceOf(req) == resource {
			return req, nil
		}
		break
	}
	return decodeReview(body)
}

func resourceOf(req *admissionv1.AdmissionRequest) schema.GroupResource {
	return schema.GroupResource{Group: req.Resource.Group, Resource: req.Resource.Resource}
}

// parsed stands in request.object for both objects, and leaves their Raw empty.
type parsed[T any] struct {
	// old is nil for a create.
	object, old *T
	body        []byte
}

func (*parsed[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (p *parsed[T]) DeepCopyObject() runtime.Object { return p }

var errNotOrdinary = errors.New("the review needs decoding step by step")

func (c chain[T]) decodeInOnePass(body []byte) *admissionv1.AdmissionRequest {
	if _, slim := any(new(T)).(index.Slim); !slim && c.build == nil {
		return nil // its rules read the bytes
	}
	var review struct {
		metav1.TypeMeta
		Request struct {
			admissionv1.AdmissionRequest
			// These hide the request's own, and point to the wire structs.
			Object    any `json:"object"`
			OldObject any `json:"oldObject"`
		} `json:"request"`
	}
	req, p := &review.Request.AdmissionRequest, &parsed[T]{body: body}
	passes := 0
	// Fill lends its wire struct only during a call, so the two calls are nested.
	var err error
	p.object, err = c.builder()(func(object any) (err error) {
		p.old, err = c.builder()(func(old any) error {
			review.Request.Object, review.Request.OldObject = object, old
			passes++
			decoded := passes == 1 && utiljson.Unmarshal(body, &review) == nil
			if !decoded || isEmpty(object) || isEmpty(old) != (req.Operation == admissionv1.Create) {
				passes++
				return errNotOrdinary
			}
			return nil
		})
		return err
	})
	if err != nil || passes != 1 || checkReview(review.TypeMeta, req) != nil {
		return nil
	}
	if req.Operation == admissionv1.Create {
		p.old = nil
	}
	req.Object.Object = p
	return req
}

// isEmpty reports whether decoding has left a wire struct alone.
func isEmpty(wire any) bool { return reflect.ValueOf(wire).Elem().IsZero() }

// rawObjects returns the JSON of both objects, which after one pass costs a second.
func (r *request[T]) rawObjects() (object, old []byte) {
	req := r.AdmissionRequest
	if p, ok := req.Object.Object.(*parsed[T]); ok {
		var err error
		req, err = decodeReview(p.body)
		if err != nil {
			return nil, nil
		}
	}
	return req.Object.Raw, req.OldObject.Raw
}
