package install

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func render(t *testing.T, values ...string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := cluster.Render(t.Context(), values...)
	e2e.Must(t, err)
	return objects
}

func TestChartRefusesUnsafeValues(t *testing.T) {
	for values, want := range map[string]string{
		"fqdn.reservations=memory,strategy=Recreate":                    "exactly one replica",
		"fqdn.reservations=memory,replicas=1":                           "cannot have a rolling update",
		"extraArgs={--reservations=memory}":                             "extraArgs must not hold",
		"extraArgs={--path-token=false}":                                "extraArgs must not hold",
		"fqdn.defaultIngressClass=other":                                "is not one of fqdn.ingressClasses",
		"fqdn.ingressClasses={a+b,b}":                                   "names a class twice",
		"certificates.source=cert-manager":                              "needs certificates.issuerRef.name",
		"certificates.source=secret":                                    "needs certificates.caBundle",
		"fqdn.contourGateways={a/b=other}":                              "is not one of fqdn.ingressClasses",
		"ports.webhook=8080":                                            "must differ",
		"features={source-secrets}":                                     "needs sourceSecrets.namespaces",
		"sourceSecrets.allNamespaces=true,sourceSecrets.namespaces={a}": "not both",
		"features={dns}":                                                "features",
		"replicaCount=3":                                                "replicaCount",
	} {
		if _, err := cluster.Render(t.Context(), values); err == nil {
			t.Errorf("%s is accepted", values)
		} else if _, stderr, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(stderr, want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}

// grants lists the rules of the rendered roles, one line a resource.
func grants(t *testing.T, values ...string) []string {
	var lines []string
	for _, obj := range render(t, values...) {
		if !strings.HasSuffix(obj.GetKind(), "Role") {
			continue
		}
		role, err := cluster.Convert[rbacv1.Role](obj)
		e2e.Must(t, err)
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				lines = append(lines, fmt.Sprint(obj.GetKind(), " ", resource, rule.ResourceNames, rule.Verbs))
			}
			if strings.Contains(fmt.Sprint(rule.APIGroups, rule.Resources, rule.Verbs, rule.NonResourceURLs), "*") {
				t.Errorf("a wildcard in %v", rule)
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// withHostKinds adds what the fqdn job always reads. Gateways are those of the Gateway API and of Istio.
func withHostKinds(lines ...string) []string {
	for resource := range strings.FieldsSeq(
		"domaingrants namespaces httpproxies ingresses httproutes grpcroutes tlsroutes gateways listenersets routes virtualservices gateways") {
		lines = append(lines, "ClusterRole "+resource+"[] [get list watch]")
	}
	return slices.Sorted(slices.Values(append(lines, "ClusterRole events[] [create]")))
}

// The other suites show that these grants are enough for each job alone.
func TestRolesHoldOnlyWhatTheJobsNeed(t *testing.T) {
	const files = "certificates.source=secret,certificates.caBundle=x,"
	for values, want := range map[string][]string{
		files + "features={fqdn},fqdn.reservations=memory,replicas=1,strategy=Recreate": withHostKinds(),
		"features={fqdn}": withHostKinds(
			"ClusterRole mutatingwebhookconfigurations[] [list]",
			"ClusterRole mutatingwebhookconfigurations[hostwarden] [get list watch patch]",
			"ClusterRole validatingwebhookconfigurations[] [list]",
			"ClusterRole validatingwebhookconfigurations[hostwarden] [get list watch patch]",
			"Role leases[] [create]",
			"Role leases[hostwarden-reservations] [get list watch update]",
			"Role pods[] [list watch]",
			"Role secrets[] [create]",
			"Role secrets[hostwarden-ca] [get list watch update]",
		),
		"features={source-secrets},sourceSecrets.namespaces={ci},pathToken.enabled=false": {
			"ClusterRole events[] [create]",
			"ClusterRole mutatingwebhookconfigurations[hostwarden] [get list watch patch]",
			"ClusterRole subjectaccessreviews[] [create]",
			"ClusterRole validatingwebhookconfigurations[hostwarden] [get list watch patch]",
			"Role secrets[] [create]",
			"Role secrets[] [list watch]",
			"Role secrets[hostwarden-ca] [get list watch update]",
		},
		files + "features={auth}": {
			"ClusterRole authconfigs[] [get list watch create update delete]",
			"ClusterRole authorizationpolicies[] [get list watch create update delete]",
			"ClusterRole authpolicies/status[] [update]",
			"ClusterRole authpolicies[] [get list watch]",
			"ClusterRole customresourcedefinitions[authpolicies.hostwarden.io] [get list watch]",
			"ClusterRole envoyfilters[] [get list watch create update delete]",
			"ClusterRole events[] [create]",
			"ClusterRole gatewayclasses[] [get list watch]",
			"ClusterRole gateways[] [get list watch]",
			"ClusterRole grpcroutes[] [get list watch]",
			"ClusterRole httproutes[] [get list watch]",
			"ClusterRole listenersets[] [get list watch]",
			"ClusterRole namespaces[] [get list watch]",
			"ClusterRole services[] [list watch]",
			"Role leases[] [create]",
			"Role leases[hostwarden-leader] [get update]",
		},
		files + "features={source-secrets},sourceSecrets.namespaces={ci}": {
			"ClusterRole events[] [create]",
			"ClusterRole subjectaccessreviews[] [create]",
			"Role secrets[] [list watch]",
		},
		files + "features={source-secrets},sourceSecrets.allNamespaces=true": {
			"ClusterRole events[] [create]",
			"ClusterRole secrets[] [list watch]",
			"ClusterRole subjectaccessreviews[] [create]",
		},
	} {
		if diff := cmp.Diff(want, grants(t, values)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", values, diff)
		}
	}
}

func TestEveryOptionRendersValidObjects(t *testing.T) {
	e2e.Must(t, s.Apply(t.Context(), render(t, "createNamespace=true")[0]))
	s.MustApply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: hostwarden, namespace: %s}}", cluster.Namespace)
	objects := render(t, "networkPolicy.enabled=true,networkPolicy.apiServerCIDRs={192.0.2.0/24},networkPolicy.metricsFrom[0].podSelector.matchLabels.a=b",
		"serviceMonitor.enabled=true,serviceMonitor.labels.release=a,prometheusRule.enabled=true,prometheusRule.labels.release=a",
		"certificates.source=cert-manager,certificates.issuerRef.name=ca,certificates.clientCAConfigMap=api-server-ca",
		"image.digest=sha256:"+strings.Repeat("a", 64)+",imagePullSecrets[0].name=pull,nodeSelector.a=b,tolerations[0].operator=Exists",
		"ports.webhook=443,aggregatedRoles.enabled=true,grafanaDashboard.enabled=true,networkPolicy.webhookFrom[0].podSelector.matchLabels.a=b",
		"podLabels.a=b,podAnnotations.a=b,extraArgs={--ca-lifetime=720h}")
	create := func(obj *unstructured.Unstructured) e2e.Result {
		return s.Write(t, "", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
			return client.Create(t.Context(), obj, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
		})
	}
	var foreign []string
	for _, obj := range objects {
		if group := obj.GroupVersionKind().Group; group == "cert-manager.io" || group == "monitoring.coreos.com" {
			foreign = append(foreign, obj.GetKind()+" "+obj.GetLabels()["release"])
		} else if result := create(obj); result.Warnings != nil || result.Err != nil && !strings.Contains(result.Err.Error(), "already exists") {
			t.Errorf("%s: warnings %q, error %v", obj.GetKind(), result.Warnings, result.Err)
		}
	}
	slices.Sort(foreign)
	if diff := cmp.Diff([]string{"Certificate ", "PrometheusRule a", "ServiceMonitor a"}, foreign); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	// The namespace enforces the restricted level, as the second pod shows.
	deployment, err := cluster.Convert[appsv1.Deployment](cluster.OfKind(objects, "Deployment"))
	e2e.Must(t, err)
	pod := e2e.Object(t, "{apiVersion: v1, kind: Pod, metadata: {name: trial, namespace: %s}}", cluster.Namespace)
	pod.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&deployment.Spec.Template.Spec)
	e2e.Must(t, err)
	create(pod).Admitted(t)
	unstructured.RemoveNestedField(pod.Object, "spec", "securityContext")
	create(pod).Refused(t, `violates PodSecurity "restricted`)
}

func TestNamespaceSelectorKeepsNamespacesOut(t *testing.T) {
	d := s.Serve(t, cluster.Options{Values: []string{
		"namespaceSelector.matchExpressions[0].key=exempt", "namespaceSelector.matchExpressions[0].operator=DoesNotExist",
	}})
	exempt, checked := s.Namespace(t), s.Namespace(t)
	s.MustKubectl(t, "", "label", "namespace", exempt, "exempt=true")
	// The API server reads a namespace's labels from a cache.
	e2e.Eventually(t, func() error { return s.CreateProxy(t.Context(), cluster.Proxy(exempt, "any-class", "unknown", "")) })
	s.Create(t, cluster.Proxy(checked, "any-class", "unknown", "")).Refused(t, "is not allowed")

	host := exempt + ".example.com"
	s.Create(t, cluster.Proxy(exempt, "holder", "contour", host)).Admitted(t)
	e2e.Eventually(t, func() error {
		_, err := s.Proxies(checked).Create(t.Context(), cluster.Proxy(checked, "rival", "contour", host), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "is held by") {
			return fmt.Errorf("an exempt namespace's host is not held: %w", err)
		}
		return nil
	})

	d.Replicas[0].Stop()
	s.Create(t, cluster.Proxy(exempt, "while-down", "contour", "")).Admitted(t)
	s.Create(t, cluster.Proxy(checked, "while-down", "contour", "")).Refused(t, "failed calling webhook")
	for _, kind := range []string{"validating", "mutating"} {
		keys := s.MustKubectl(t, "", "get", kind+"webhookconfiguration", "hostwarden", "-o", "jsonpath={range .webhooks[*]}[{.namespaceSelector.matchExpressions[0].key}]{end}")
		if strings.ReplaceAll(keys, "[exempt]", "") != "" {
			t.Errorf("the %s webhooks select by %s", kind, keys)
		}
	}
}

func TestOurRequestsHaveTheirOwnPriorityLevel(t *testing.T) {
	s.Serve(t, cluster.Options{Features: "fqdn"})
	e2e.Eventually(t, func() error {
		enforces(t, &s)
		if s.APIServerMetrics(t).Sum("apiserver_flowcontrol_dispatched_requests_total", `flow_schema="hostwarden"`, `priority_level="hostwarden"`) == 0 {
			return fmt.Errorf("no request went through our FlowSchema")
		}
		return nil
	})
}

// adopt stands in for the kubelet and the service proxy, for objects that helm or kubectl installed.
func adopt(t *testing.T, d *cluster.Deployment, manifests string) {
	objects, err := cluster.Parse(manifests)
	e2e.Must(t, err)
	e2e.Must(t, d.Install(t.Context(), objects))
	e2e.Must(t, d.Start(t.Context()))
}

func TestInstallIntoAnEmptyCluster(t *testing.T) {
	own := e2e.Own(t)
	helm := func(args ...string) string { return own.MustHelm(t, args...) }
	const policy = `{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: kept, namespace: default}, spec: {
		targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: later}, authScheme: {authentication: {all: {anonymous: {}}}}}}`

	t.Run("helm", func(t *testing.T) {
		d, err := own.Prepare(cluster.Options{Replicas: 2})
		e2e.Must(t, err)
		e2e.RemoveAtEnd(t, d)
		install := []string{"install", "hostwarden", "manifests/chart", "--create-namespace", "--set", strings.Join(d.Values(), ",")}
		helm(install...)
		e2e.Must(t, own.InstallCRDs(t.Context(), cluster.AuthPolicies))
		e2e.Must(t, own.WaitForAdmission(t.Context()))
		// With no replica, the API server must give up without dialling the Service's address.
		own.Create(t, e2e.Object(t, policy)).Refused(t, `no endpoints available for service "hostwarden"`)
		adopt(t, d, helm("get", "manifest", "hostwarden"))
		e2e.Must(t, own.InstallCRDs(t.Context(), cluster.NeighbourCRDs()...))
		enforces(t, own)
		e2e.Must(t, own.Create(t, e2e.Object(t, policy)).Err)

		helm("uninstall", "hostwarden")
		e2e.Contains(t, own.MustKubectl(t, "", "get", "authpolicies.hostwarden.io", "-n", "default"), "kept")
		e2e.Must(t, own.WaitForAdmission(t.Context()))
		own.Create(t, cluster.Proxy("default", "unchecked", "any", "x.example.com")).Admitted(t)

		// The kept CRD must not stand in the way of the next install, nor the bundle in that of an upgrade.
		helm(install...)
		own.MustKubectl(t, "", "patch", "validatingwebhookconfiguration", "hostwarden", "--field-manager=hostwarden", "--type=json",
			"-p", `[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"a2VwdA=="}]`)
		helm("upgrade", "hostwarden", "manifests/chart", "--reuse-values", "--set", "webhookTimeoutSeconds=5")
		if len(own.Bundle(t, "Validating")) == 0 {
			t.Error("the upgrade wiped the bundle")
		}
		helm("uninstall", "hostwarden")
	})

	t.Run("kubectl", func(t *testing.T) {
		own.MustKubectl(t, "", "apply", "-f", "manifests/install.yaml")
		d, err := own.Prepare(cluster.Options{Args: []string{"--shutdown-delay=0s"}})
		e2e.Must(t, err)
		e2e.RemoveAtEnd(t, d)
		manifests, err := os.ReadFile(tools.Path("manifests", "install.yaml"))
		e2e.Must(t, err)
		adopt(t, d, string(manifests))
		enforces(t, own)
		e2e.Contains(t, own.MustKubectl(t, "", "explain", "authpolicies.spec.authScheme", "--api-version=hostwarden.io/v1alpha1"), "AuthConfig")
	})
}
