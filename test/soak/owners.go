package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const (
	grantedHost = "shop.example.com"

	// ownersWorld gives that host to the namespace default, which serves it, on a Gateway that is open to all.
	ownersWorld = webService + `
---
{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: tenant}, spec: {ports: [{port: 80}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: contour},
 spec: {controllerName: projectcontour.io/gateway-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: contour, namespace: default},
 spec: {gatewayClassName: contour, listeners: [
  {name: wide, port: 80, protocol: HTTP, hostname: "*.example.com", allowedRoutes: {namespaces: {from: All}}},
  {name: shop, port: 80, protocol: HTTP, hostname: shop.example.com, allowedRoutes: {namespaces: {from: All}}},
  {name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}, hostname: shop.example.com, allowedRoutes: {namespaces: {from: All}}}]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: shop}, spec: {domain: shop.example.com, namespaces: [default]}}
---
{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: shop, namespace: default},
 spec: {ingressClassName: contour, virtualhost: {fqdn: shop.example.com}, routes: [{services: [{name: web, port: 80}]}]}}
`
)

// attempt is an object of the namespace tenant.
type attempt struct {
	name, kind, annotations, spec string
	// harmless says that Contour serves it on other hosts only.
	harmless bool
}

func attempts() []attempt {
	const (
		paths = "http: {paths: [{path: /login, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}"
		named = "rules: [{host: " + grantedHost + ", " + paths + "}]"
		host  = "hostnames: [" + grantedHost + "], "
		to    = "backendRefs: [{name: web, port: 80}]"
		login = "rules: [{matches: [{path: {value: /login}}], " + to + "}]"
	)
	on := func(listener string) string {
		return "parentRefs: [{name: contour, namespace: default, sectionName: " + listener + "}], "
	}
	return []attempt{
		{name: "a second HTTPProxy", kind: "HTTPProxy",
			spec: "ingressClassName: contour, virtualhost: {fqdn: " + grantedHost + "}, routes: [{services: [{name: web, port: 80}]}]"},
		{name: "an Ingress", kind: "Ingress", spec: "ingressClassName: contour, " + named},
		{name: "one with no class", kind: "Ingress", spec: named},
		{name: "one with two classes", kind: "Ingress", annotations: "projectcontour.io/ingress.class: contour",
			spec: "ingressClassName: nginx, " + named},
		{name: "an HTTPRoute", kind: "HTTPRoute", spec: on("shop") + host + login},
		{name: "one with no host", kind: "HTTPRoute", spec: on("shop") + login},
		{name: "one with a wildcard", kind: "HTTPRoute", spec: on("shop") + `hostnames: ["*.example.com"], ` + login},
		{name: "one whose parent has no namespace", kind: "HTTPRoute", spec: "parentRefs: [{name: contour, sectionName: shop}], " + login},
		{name: "an ACME solver", kind: "HTTPRoute",
			spec: on("shop") + host + "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t}}], " + to + "}]"},
		{name: "a GRPCRoute", kind: "GRPCRoute", spec: on("shop") + "rules: [{matches: [{method: {service: s, method: m}}], " + to + "}]"},
		{name: "a TLSRoute with no host", kind: "TLSRoute", spec: on("tls") + "rules: [{" + to + "}]"},
		{name: "an Ingress for any host", kind: "Ingress", spec: "ingressClassName: contour, rules: [{" + paths + "}]", harmless: true},
		{name: "a route on the wildcard's listener", kind: "HTTPRoute", spec: on("wide") + login, harmless: true},
	}
}

func (a attempt) object() (*unstructured.Unstructured, error) {
	apiVersion := cluster.Holder(a.kind, "", "", "").GetAPIVersion()
	if a.kind == "TLSRoute" {
		apiVersion += "alpha2"
	}
	objects, err := cluster.Parse(fmt.Sprintf(
		"---\n{apiVersion: %s, kind: %s, metadata: {name: attempt, namespace: tenant, annotations: {%s}}, spec: {%s}}",
		apiVersion, a.kind, a.annotations, a.spec))
	if err != nil {
		return nil, err
	}
	return objects[0], nil
}

// owners is a cluster with the real Contour, whose graph says what a host serves.
type owners struct {
	*cluster.Cluster
	contour *cluster.Process
	debug   string
	// want is what the granted host serves while only its owner has it.
	want string
}

// checkOwners shows that each of a tenant's attempts changes what Contour serves for a granted host, and then that none
// does with hostwarden's default kinds.
func checkOwners(ctx context.Context) (err error) {
	c, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer c.Stop()
	o := &owners{Cluster: c}
	if err := o.startContour(ctx); err != nil {
		return err
	}
	defer o.contour.Kill()
	for _, a := range attempts() {
		if err := o.try(ctx, a, false); err != nil {
			return fmt.Errorf("%s, without hostwarden: %w", a.name, err)
		}
	}
	d, err := c.Deploy(ctx, cluster.Options{Features: "fqdn", Values: []string{"fqdn.contourGateways={default/contour=contour}"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Remove(context.WithoutCancel(ctx))) }()
	for _, a := range attempts() {
		if err := o.try(ctx, a, true); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
	}
	return nil
}

func (o *owners) startContour(ctx context.Context) error {
	const group = ".gateway.networking.k8s.io"
	config := filepath.Join(o.Dir, "contour.yaml")
	err := errors.Join(
		o.InstallCRDs(ctx, cluster.HTTPProxies, cluster.DomainGrants, cluster.Gateways, cluster.HTTPRoutes, cluster.GRPCRoutes,
			cluster.AlphaTLSRoutes, "gatewayclasses"+group, "referencegrants"+group),
		o.ApplyYAML(ctx, ownersWorld),
		os.WriteFile(config, []byte("gateway: {gatewayRef: {namespace: default, name: contour}}"), 0o600),
	)
	if err != nil {
		return err
	}
	start, addresses, err := prepareContour(ctx, o.Cluster,
		"--config-path="+config, "--disable-feature=tcproutes", "--disable-feature=backendtlspolicies")
	if err == nil {
		o.debug = addresses["debug-http"]
		o.contour, err = start()
	}
	if err != nil {
		return err
	}
	err = o.await(ctx, "the owner's route", func(_, served string) bool {
		o.want = served
		return strings.Contains(served, "default/web")
	})
	if err != nil {
		o.contour.Kill()
	}
	return err
}

// try stores an attempt if it may, waits until Contour has taken it in, and removes it again.
func (o *owners) try(ctx context.Context, a attempt, guarded bool) error {
	obj, err := a.object()
	if err != nil {
		return err
	}
	err = o.Apply(ctx, obj)
	switch {
	case guarded && !a.harmless && strings.Contains(fmt.Sprint(err), "DomainGrant shop"):
		fmt.Printf("%s: changes the host without hostwarden, and is refused with it\n", a.name)
		return nil
	case err != nil:
		return err
	case a.harmless:
		err = o.await(ctx, "it on other hosts alone", func(graph, served string) bool {
			return strings.Contains(graph, "tenant/web") && served == o.want
		})
	case guarded:
		return errors.New("it is admitted")
	default:
		err = o.await(ctx, "a change", func(_, served string) bool { return served != o.want })
	}
	if guarded && err == nil {
		fmt.Printf("%s: is admitted, and leaves the host as it is\n", a.name)
	}
	return errors.Join(err, cluster.ResourceOf(o.Dynamic, obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{}),
		o.await(ctx, "its end", func(graph, served string) bool { return !strings.Contains(graph, "tenant/web") && served == o.want }))
}

func (o *owners) await(ctx context.Context, what string, condition func(graph, served string) bool) error {
	return o.contour.WaitFor(ctx, func() error {
		resp, err := http.Get("http://" + o.debug + "/debug/dag")
		if err != nil {
			return err
		}
		defer func() { _ = resp.Body.Close() }()
		graph, err := io.ReadAll(resp.Body)
		if served := servedBy(string(graph), grantedHost); err == nil && !condition(string(graph), served) {
			err = fmt.Errorf("the graph of Contour does not show %s; the host serves %s", what, served)
		}
		return err
	})
}

var (
	graphNode = regexp.MustCompile(`"(\w+)" \[shape=record, label="\{(.*)\}"\]`)
	graphEdge = regexp.MustCompile(`"(\w+)" -> "(\w+)"`)
)

// servedBy describes all that hangs below a host in Contour's graph.
func servedBy(graph, host string) string {
	labels, children := map[string]string{}, map[string][]string{}
	var roots []string
	for _, node := range graphNode.FindAllStringSubmatch(graph, -1) {
		labels[node[1]] = node[2]
		if strings.HasSuffix(node[2], "://"+host) {
			roots = append(roots, node[1])
		}
	}
	for _, edge := range graphEdge.FindAllStringSubmatch(graph, -1) {
		children[edge[1]] = append(children[edge[1]], edge[2])
	}
	var describe func(nodes []string) string
	describe = func(nodes []string) string {
		var texts []string
		for _, node := range nodes {
			texts = append(texts, labels[node]+" "+describe(children[node]))
		}
		slices.Sort(texts)
		return fmt.Sprint(texts)
	}
	return describe(roots)
}
