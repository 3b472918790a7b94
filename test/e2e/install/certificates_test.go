package install

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// handshake connects to a replica as the API server would, and returns its certificate.
func handshake(r *cluster.Replica, bundle []byte) (*x509.Certificate, error) {
	conn, err := tls.Dial("tcp", r.Address, e2e.TrustAsAPIServer(bundle))
	if err != nil {
		return nil, err
	}
	return conn.ConnectionState().PeerCertificates[0], conn.Close()
}

// issuers returns the CAs that the replicas use, and fails the test if a handshake does.
func issuers(t *testing.T, d *cluster.Deployment) map[string]bool {
	t.Helper()
	names := map[string]bool{}
	for _, r := range d.Replicas {
		for _, kind := range []string{"Validating", "Mutating"} {
			leaf, err := handshake(r, s.Bundle(t, kind))
			e2e.Must(t, err)
			names[leaf.Issuer.CommonName] = true
		}
	}
	return names
}

// awaitNewCA keeps shaking hands until every replica has left the CAs in old for one and the same.
func awaitNewCA(t *testing.T, d *cluster.Deployment, old map[string]bool) {
	t.Helper()
	e2e.Eventually(t, func() error {
		now := issuers(t, d)
		for name := range now {
			if old[name] || len(now) > 1 {
				return fmt.Errorf("the CAs in use are %v", now)
			}
		}
		return nil
	})
}

func deleteCA(t *testing.T) {
	s.MustKubectl(t, "", "delete", "secret", "hostwarden-ca", "-n", cluster.Namespace, "--ignore-not-found", "--wait=false")
}

func TestSelfManagedCA(t *testing.T) {
	deleteCA(t)
	d := s.Serve(t, cluster.Options{Replicas: 3})
	inUse := issuers(t, d)
	if created := strings.Count(d.Log(), "Created a CA"); created != 1 || len(inUse) != 1 {
		t.Fatalf("three replicas created %d CAs and use %v", created, inUse)
	}
	enforces(t, &s)

	for _, kind := range []string{"Validating", "Mutating"} {
		want := s.Bundle(t, kind)
		s.MustKubectl(t, "", "patch", kind+"WebhookConfiguration", "hostwarden", "--type=json",
			"-p", `[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]`)
		e2e.Eventually(t, func() error {
			if !bytes.Equal(s.Bundle(t, kind), want) {
				return errors.New("the wiped bundle is not back")
			}
			return nil
		})
	}

	deleteCA(t)
	e2e.Eventually(t, func() error {
		_, err := s.Kubectl(t.Context(), "", "patch", "secret", "hostwarden-ca", "-n", cluster.Namespace, "-p", `{"stringData":{"tls.key":"corrupt"}}`)
		return err
	})
	e2e.Eventually(t, func() error {
		if issuers(t, d); strings.Count(d.Log(), "Created a CA") != 3 {
			return errors.New("the deleted and then corrupted Secret is not repaired")
		}
		return nil
	})
	awaitNewCA(t, d, inUse)
	d.Service.Drain()
	enforces(t, &s)
}

func TestCARenewalFailsNoHandshake(t *testing.T) {
	deleteCA(t)
	d := s.Serve(t, cluster.Options{Replicas: 2, Args: []string{"--ca-lifetime=30s", "-v=10"}})
	first := s.Bundle(t, "Validating")
	awaitNewCA(t, d, issuers(t, d))
	d.Service.Drain()
	enforces(t, &s)
	e2e.Eventually(t, func() error {
		if issuers(t, d); bytes.Contains(s.Bundle(t, "Validating"), first) {
			return errors.New("the first CA is still in the bundle")
		}
		return nil
	})

	key := s.MustKubectl(t, "", "get", "secret", "hostwarden-ca", "-n", cluster.Namespace, "-o", `jsonpath={.data.tls\.key}`)
	if log := d.Log(); strings.Contains(log, key[:32]) || strings.Contains(log, "PRIVATE KEY") || !strings.Contains(log, "secrets/hostwarden-ca") {
		t.Error("the log at -v=10 must show the requests for the Secret, and not its key")
	}
}

// mount writes files as the kubelet does for a Secret: into a new folder, and then one symlink is swapped.
func mount(t *testing.T, dir string, files map[string][]byte) {
	t.Helper()
	version, err := os.MkdirTemp(dir, "..version")
	e2e.Must(t, err)
	for name, content := range files {
		e2e.Must(t, os.WriteFile(filepath.Join(version, name), content, 0o600))
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !errors.Is(err, os.ErrExist) {
			e2e.Must(t, err)
		}
	}
	e2e.Must(t, os.Symlink(filepath.Base(version), filepath.Join(dir, "..next")))
	e2e.Must(t, os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
}

func selfSigned(t *testing.T) (crt, key []byte) {
	crt, key, err := cluster.SelfSigned(cluster.ServiceName)
	e2e.Must(t, err)
	return crt, key
}

func TestCertificateFiles(t *testing.T) {
	deleteCA(t)
	dir := t.TempDir()
	firstCrt, firstKey := selfSigned(t)
	secondCrt, secondKey := selfSigned(t)
	bundle := append(bytes.Clone(firstCrt), secondCrt...)
	mount(t, dir, map[string][]byte{"tls.crt": firstCrt, "tls.key": firstKey})
	d := s.Serve(t, cluster.Options{
		Features: "fqdn", Proxied: true,
		Values: []string{"certificates.source=secret", "certificates.caBundle=" + string(bundle)},
		Args:   []string{"--tls-cert-file=" + dir + "/tls.crt", "--tls-key-file=" + dir + "/tls.key"},
	})
	r := d.Replicas[0]
	enforces(t, &s)

	mount(t, dir, map[string][]byte{"tls.crt": secondCrt, "tls.key": firstKey})
	e2e.Eventually(t, func() error {
		_, err := handshake(r, firstCrt)
		e2e.Must(t, err)
		if !strings.Contains(r.Log(), "keeping the last good ones") {
			return errors.New("the mismatched pair is not reported")
		}
		return nil
	})
	mount(t, dir, map[string][]byte{"tls.crt": secondCrt, "tls.key": secondKey})
	e2e.Eventually(t, func() error {
		_, err := handshake(r, secondCrt)
		return err
	})
	d.Service.Drain()
	enforces(t, &s)

	for _, request := range r.API.Requests() {
		if strings.Contains(request, "secrets") || strings.Contains(request, "webhookconfigurations") {
			t.Errorf("with certificate files it sent %s", request)
		}
	}
	if expiry := r.Metrics().Sum("hostwarden_certificate_expiry_timestamp_seconds"); time.Until(time.Unix(int64(expiry), 0)) < 300*24*time.Hour {
		t.Errorf("the certificate is said to expire at %v", expiry)
	}
}

func TestClientCertificates(t *testing.T) {
	dir := t.TempDir()
	clientCrt, clientKey := selfSigned(t)
	strangerCrt, strangerKey := selfSigned(t)
	mount(t, dir, map[string][]byte{
		"client.crt": clientCrt, "client.key": clientKey,
		"kubeconfig": fmt.Appendf(nil, `{apiVersion: v1, kind: Config, users: [{name: "*", user: {client-certificate: %s/client.crt, client-key: %[1]s/client.key}}]}`, dir),
		"admission.yaml": fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: ValidatingAdmissionWebhook
  configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, kubeConfigFile: %s/kubeconfig}`, dir),
	})
	c, err := cluster.Start(t.Context(), "--admission-control-config-file="+dir+"/admission.yaml")
	e2e.Must(t, err)
	t.Cleanup(c.Stop)
	e2e.Must(t, c.InstallCRDs(t.Context(), cluster.HTTPProxies))
	own := &e2e.Suite{Cluster: c}
	d := own.Serve(t, cluster.Options{
		Features: "fqdn", Values: []string{"certificates.clientCAConfigMap=api-server-ca"}, Args: []string{"--client-ca-file=" + dir + "/client.crt"},
	})
	enforces(t, own)

	r, review := d.Replicas[0], e2e.CreateReview(cluster.Proxy("default", "a", "contour", "a.example.com"))
	anonymous := own.Direct(t)
	for _, path := range []string{"/v1/validate", "/v1/mutate"} {
		if answer, err := e2e.Post(anonymous, r, path, review); err != nil || answer.Status != http.StatusUnauthorized {
			t.Errorf("%s with no certificate: %+v, error %v", path, answer, err)
		}
	}
	resp, err := anonymous.Get("https://" + r.Address + "/readyz")
	e2e.Must(t, err)
	if e2e.Must(t, resp.Body.Close()); resp.StatusCode != http.StatusOK {
		t.Errorf("/readyz with no certificate: %s", resp.Status)
	}
	pair, err := tls.X509KeyPair(strangerCrt, strangerKey)
	e2e.Must(t, err)
	stranger := own.Direct(t)
	stranger.Transport.(*http.Transport).TLSClientConfig.Certificates = []tls.Certificate{pair}
	if answer, err := e2e.Post(stranger, r, "/v1/validate", review); err == nil && answer.Status != http.StatusUnauthorized {
		t.Errorf("another authority's certificate got %+v", answer)
	}
}
