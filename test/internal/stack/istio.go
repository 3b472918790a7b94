package stack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// meshConfig names Authorino exactly as the manual tells users to.
func meshConfig() (string, error) {
	manual, err := os.ReadFile(tools.Path("docs", "auth.md"))
	if err != nil {
		return "", err
	}
	found := regexp.MustCompile("(?s)\n( *)(extensionProviders:\n.*?)```").FindStringSubmatch(string(manual))
	if found == nil {
		return "", errors.New("docs/auth.md shows no extensionProviders")
	}
	return "enableAutoMtls: false\n" + strings.ReplaceAll(found[2], "\n"+found[1], "\n"), nil
}

func (s *Stack) startIstiod(ctx context.Context) error {
	program, programErr := tools.Istiod(ctx)
	mesh, meshErr := meshConfig()
	meshFile := filepath.Join(s.Dir, "mesh.yaml")
	err := errors.Join(programErr, meshErr, os.WriteFile(meshFile, []byte(mesh), 0o600), s.provideNamespace(ctx, "istio-system"))
	if err != nil {
		return err
	}
	s.xds, s.debug = cluster.FreeAddress(), cluster.FreeAddress()
	s.istiod, err = cluster.StartProcess(filepath.Join(s.Dir, "istiod.log"), "env",
		// Only Istio's own build of Envoy has these two filters.
		"PILOT_ENABLE_METADATA_EXCHANGE=false", "PILOT_ENABLE_ALPN_FILTER=false",
		// There are no pods to deploy or inject, and no mesh to give certificates to.
		"PILOT_ENABLE_GATEWAY_API_DEPLOYMENT_CONTROLLER=false", "INJECT_ENABLED=false", "ENABLE_LEADER_ELECTION=false",
		"ENABLE_CA_SERVER=false", "PILOT_CERT_PROVIDER=none", "INJECTION_WEBHOOK_CONFIG_NAME=", "VALIDATION_WEBHOOK_CONFIG_NAME=",
		"POD_NAMESPACE=istio-system", "POD_NAME=istiod", "XDS_AUTH_PLAINTEXT=true",
		program, "discovery", "--kubeconfig", s.Kubeconfig, "--meshConfig", meshFile, "--clusterID", "Kubernetes",
		"--grpcAddr", s.xds, "--httpAddr", s.debug, "--monitoringAddr=", "--secureGRPCAddr=", "--httpsAddr=", "--ctrlz_port", "0",
		"--kubernetesApiQPS=1000", "--kubernetesApiBurst=1000", "--log_output_level=default:warn")
	if err != nil {
		return err
	}
	return s.istiod.WaitFor(ctx, func() error {
		_, err := page(s.debug, "/ready")
		return err
	})
}

func (s *Stack) askIstiod(path string, answer any) error {
	body, err := page(s.debug, path)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

// Validate has Istio's validating webhook judge every stored AuthorizationPolicy and EnvoyFilter.
func (s *Stack) Validate(ctx context.Context) error {
	objects, err := s.list(ctx, authorizationPolicies, envoyFilters)
	for _, obj := range objects {
		review := admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Request: &admissionv1.AdmissionRequest{
				UID: obj.GetUID(), Kind: metav1.GroupVersionKind(obj.GroupVersionKind()), Namespace: obj.GetNamespace(),
				Operation: admissionv1.Create, Object: runtime.RawExtension{Object: obj},
			},
		}
		if refusal := s.review(review); refusal != nil {
			err = errors.Join(err, fmt.Errorf("the validator of Istio refuses %s: %w", ID(obj), refusal))
		}
	}
	return err
}

func (s *Stack) review(review admissionv1.AdmissionReview) error {
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	resp, err := pageClient.Post("http://"+s.debug+"/validate", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	var answer struct{ Response admissionv1.AdmissionResponse }
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		return err
	}
	if !answer.Response.Allowed {
		return errors.New(answer.Response.Result.String())
	}
	return nil
}
