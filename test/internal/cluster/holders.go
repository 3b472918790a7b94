package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The further CRDs of the host job.
const (
	DomainGrants    CRD = "domaingrants.hostwarden.io"
	OpenShiftRoutes CRD = "routes.route.openshift.io"
	VirtualServices CRD = "virtualservices.networking.istio.io"
	// AlphaTLSRoutes is TLSRoutes as Contour's own install has it, with only v1alpha2.
	AlphaTLSRoutes = TLSRoutes + alpha

	alpha = " alpha"
)

// HostValues are the chart values that enforce the kinds of a Contour in every class, and put the Gateway default/contour in the
// class "contour".
func HostValues() []string {
	return []string{"fqdn.hostKinds={HTTPProxy,Ingress,HTTPRoute,GRPCRoute,TLSRoute}", "fqdn.contourGateways={default/contour=contour}"}
}

// Holder returns an object of a kind that can hold hosts, in the class "contour" or on the Gateway
// default/contour. An HTTPProxy and a Route take the first host.
func Holder(kind, namespace, name string, hosts ...string) *unstructured.Unstructured {
	if kind == "HTTPProxy" {
		return Proxy(namespace, name, "contour", hosts[0])
	}
	var names, rules, listeners []any
	for i, host := range hosts {
		listeners = append(listeners, map[string]any{"name": fmt.Sprint("l", i), "port": int64(80), "protocol": "HTTP", "hostname": host})
		names, rules = append(names, host), append(rules, map[string]any{"host": host})
	}
	apiVersion, spec := "gateway.networking.k8s.io/v1", map[string]any{
		"hostnames": names, "parentRefs": []any{map[string]any{"namespace": "default", "name": "contour"}},
	}
	switch kind {
	case "Ingress":
		apiVersion, spec = "networking.k8s.io/v1", map[string]any{"ingressClassName": "contour", "rules": rules}
	case "Gateway":
		spec = map[string]any{"gatewayClassName": "any", "listeners": listeners}
	case "ListenerSet":
		spec = map[string]any{"parentRef": map[string]any{"namespace": "default", "name": "contour"}, "listeners": listeners}
	case "Route":
		apiVersion, spec = "route.openshift.io/v1", map[string]any{"host": hosts[0], "to": map[string]any{"kind": "Service", "name": "web"}}
	case "VirtualService":
		apiVersion, spec = "networking.istio.io/v1", map[string]any{"hosts": names, "gateways": []any{"default/edge"}}
	case "TLSRoute":
		spec["rules"] = []any{map[string]any{"backendRefs": []any{map[string]any{"name": "web", "port": int64(443)}}}}
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

// Site is a team's Helm release of one HTTPProxy, whose name is a value.
type Site struct {
	cluster         *Cluster
	namespace, host string
	chart           string
}

const siteTemplate = `
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: {{ .Values.name }}
  {{- with .Values.handover }}
  annotations:
    hostwarden.io/handover: {{ . }}
  {{- end }}
spec:
  ingressClassName: contour
  virtualhost:
    fqdn: {{ .Values.host }}
  routes: [{services: [{name: web, port: 80}]}]
{{- range until (int .Values.others) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Values.name }}-{{ . }}
{{- end }}
`

// NewSite writes the chart, and installs nothing.
func (c *Cluster) NewSite(namespace, host string) (*Site, error) {
	chart, err := os.MkdirTemp(c.Dir, "site-")
	for file, text := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: site, version: 1.0.0}", "templates/site.yaml": siteTemplate,
	} {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(chart, file)), 0o700)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(chart, file), []byte(text), 0o600)
		}
	}
	return &Site{c, namespace, host, chart}, err
}

// Upgrade runs helm upgrade --install. The HTTPProxy names handover unless that is empty, and a number of
// other objects are renamed with it.
func (s *Site) Upgrade(ctx context.Context, name, handover string, others int) error {
	return s.helm(ctx, "upgrade", "--install", "site", s.chart, "--set", fmt.Sprintf("host=%s,name=%s,handover=%s,others=%d", s.host, name, handover, others))
}

// Rollback runs helm rollback.
func (s *Site) Rollback(ctx context.Context, revision int) error {
	return s.helm(ctx, "rollback", "site", fmt.Sprint(revision))
}

func (s *Site) helm(ctx context.Context, args ...string) error {
	_, err := Helm(ctx, append(args, "--kubeconfig", s.cluster.Kubeconfig, "--namespace", s.namespace)...)
	return err
}
