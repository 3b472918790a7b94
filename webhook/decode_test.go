package webhook

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

func proxyUpdate(object, old string) string {
	return strings.Replace(proxyReview(object+`,"oldObject":`+old), "CREATE", "UPDATE", 1)
}

// seen is all that a review's rules get to see, or its fault.
type seen struct {
	Request     admissionv1.AdmissionRequest
	Object, Old *hosts.Object
	SameSpec    bool
	Fault       string
}

func seenAfter(decode func(Routes) (*admissionv1.AdmissionRequest, error)) (s seen, onePass bool) {
	c := chain[hosts.Object]{build: hosts.Rules{}.Builder(hosts.HTTPProxy), rules: []rule[hosts.Object]{{"spy", func(_ context.Context, req *request[hosts.Object]) Verdict {
		s = seen{Request: *req.AdmissionRequest, Object: req.object, Old: req.old, SameSpec: req.sameSpec()}
		s.Request.Object.Reset()
		s.Request.OldObject.Reset()
		return Verdict{}
	}}}}
	req, err := decode(Routes{hosts.HTTPProxy.Resource().GroupResource(): c})
	if err != nil {
		return seen{Fault: err.Error()}, false
	}
	if v := c.Review(context.Background(), req); v.Refusal != nil {
		s.Fault = v.Refusal.Message
	}
	return s, req.Object.Object != nil
}

// bothWays fails the test unless one pass gives what decoding step by step does.
func bothWays(t *testing.T, body string) (onePass bool) {
	want, _ := seenAfter(func(Routes) (*admissionv1.AdmissionRequest, error) { return decodeReview([]byte(body)) })
	got, onePass := seenAfter(func(routes Routes) (*admissionv1.AdmissionRequest, error) { return routes.decode([]byte(body)) })
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b *hosts.Object) bool { return reflect.DeepEqual(a, b) })); diff != "" {
		t.Errorf("(-step by step +in one pass):\n%s", diff)
	}
	return onePass
}

func TestOrdinaryReviewsTakeOnePass(t *testing.T) {
	x, y := proxyJSON("public", "x.com", ""), proxyJSON("public", "y.com", "")
	for name, test := range map[string]struct {
		body    string
		onePass bool
	}{
		"a create":                     {proxyReview(x + `,"oldObject":null`), true},
		"an update":                    {proxyUpdate(x, y), true},
		"an update that keeps a spec":  {proxyUpdate(x, x), true},
		"a change that we do not read": {proxyUpdate(x, proxyJSON("public", "x.com", `,"routes":[]`)), true},
		"a field in another case":      {proxyReview(proxyJSON("public", "x.com", `,"VirtualHost":{"fqdn":"y.com"}`)), true},
		"no object":                    {proxyReview("null"), false},
		"no old object":                {proxyUpdate(x, "null"), false},
		"a create with an old object":  {proxyReview(x + `,"oldObject":` + y), false},
		"a wrong type":                 {proxyUpdate(x, `{"spec":{"virtualhost":{"fqdn":1}}}`), false},
		"no uid":                       {strings.Replace(proxyReview(x), "u1", "", 1), false},
		"another group's resource":     {strings.Replace(proxyReview(x), "projectcontour.io", "other.io", 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			if onePass := bothWays(t, test.body); onePass != test.onePass {
				t.Errorf("decoded in one pass: %t", onePass)
			}
		})
	}
}

func FuzzOnePass(f *testing.F) {
	f.Add(proxyJSON("public", "x.com", ""), `{"metadata":{"annotations":{"kubernetes.io/ingress.class":"a"}}}`)
	f.Fuzz(func(t *testing.T, object, old string) {
		if json.Valid([]byte(object)) && json.Valid([]byte(old)) {
			bothWays(t, proxyUpdate(object, old))
			bothWays(t, proxyReview(object))
		}
	})
}
