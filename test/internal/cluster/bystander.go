package cluster

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BystanderLabel marks the HTTPProxies and HTTPRoutes that StartBystander's webhook is asked about.
const BystanderLabel = "bystander"

// StartBystander registers someone else's validating webhook, which runs in parallel
// with ours. allow may block, and so holds up a write that we have admitted.
func (c *Cluster) StartBystander(ctx context.Context, allow func(name string) bool) (stop func() error, err error) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "not a review", http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: allow(review.Request.Name), Result: &metav1.Status{Message: "vetoed"},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(&review)
	}))
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, err
	}
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	objects, err := Parse(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: bystander}
webhooks:
- name: bystander.test.hostwarden.io
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  objectSelector: {matchExpressions: [{key: %s, operator: Exists}]}
  rules: [{apiGroups: ["*"], apiVersions: [v1], resources: [httpproxies, httproutes], operations: [CREATE, UPDATE]}]
`, server.URL, base64.StdEncoding.EncodeToString(c.CA), BystanderLabel))
	if err != nil {
		return nil, err
	}
	stop = func() error {
		defer server.Close()
		return ResourceOf(c.Dynamic, objects[0]).Delete(context.WithoutCancel(ctx), "bystander", metav1.DeleteOptions{})
	}
	return stop, errors.Join(c.Apply(ctx, objects...), c.WaitForAdmission(ctx))
}
