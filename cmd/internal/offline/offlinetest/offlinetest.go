// Package offlinetest builds inputs for the tests of the commands.
package offlinetest

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Files returns the default rules, and a file with one document a line.
func Files(t testing.TB, documents ...string) offline.Source {
	t.Helper()
	rules, err := options.BindRules(flag.NewFlagSet("", flag.ContinueOnError))()
	if err != nil {
		t.Fatal(err)
	}
	file := strings.NewReader("--- " + strings.Join(documents, "\n--- "))
	return offline.Source{Rules: rules, Namespace: "team", Files: manifest.Read([]string{"-"}, file, offline.Keep)}
}

// Gateway is the Gateway "edge", with one listener for every host.
const Gateway = "{apiVersion: gateway.networking.k8s.io/v1beta1, kind: Gateway, metadata: {name: edge}, spec: {listeners: [{name: " +
	"http, protocol: HTTP, port: 80}]}}"

// Route returns an HTTPRoute on that Gateway.
func Route(name, host string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [{name: "+
		"edge}], hostnames: [%s]}}", name, host)
}

// Policy returns an anonymous AuthPolicy for an HTTPRoute.
func Policy(name, target string) string {
	return fmt.Sprintf("{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %s}, spec: {targetRef: {kind: "+
		"HTTPRoute, name: %s}, authScheme: {authentication: {all: {anonymous: {}}}}}}", name, target)
}

// Proxy returns an HTTPProxy in the default class.
func Proxy(name, host string) string {
	return fmt.Sprintf("{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: %s}, spec: {ingressClassName: "+
		"contour, virtualhost: {fqdn: %s}}}", name, host)
}

// WithFlags is Files with the rules that some flags give.
func WithFlags(t *testing.T, args string, documents ...string) offline.Source {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	resolve, src := options.BindRules(flags), Files(t, documents...)
	err := flags.Parse(strings.Fields(args))
	if err == nil {
		src.Rules, err = resolve()
	}
	if err != nil {
		t.Fatal(err)
	}
	return src
}

// IngressIn returns an Ingress in the default class.
func IngressIn(namespace, host string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i, namespace: %s}, spec: "+
		"{ingressClassName: contour, rules: [{host: %s}]}}", namespace, host)
}

// GrantOf returns a DomainGrant.
func GrantOf(spec string) string {
	return "{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: g}, spec: {" + spec + "}}"
}

// Object returns one of a kind that holds hosts, given as "Kind namespace/name".
func Object(id, spec string) string {
	kind, id, _ := strings.Cut(id, " ")
	namespace, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: {%s}}",
		hosts.Kind(kind).Resource().GroupVersion(), kind, namespace, name, spec)
}

// RouteIn returns an HTTPRoute with some path prefixes, on a Gateway that is not in the files.
func RouteIn(namespace, name, host string, prefixes ...string) string {
	matches := lists.Map(prefixes, func(prefix string) string { return "{path: {value: " + prefix + "}}" })
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: %s}, "+
		"spec: {parentRefs: [{namespace: edge, name: edge}], hostnames: [%q], rules: [{matches: [%s]}]}}",
		namespace, name, host, strings.Join(matches, ", "))
}

// Over returns a source with some documents as what is live.
func Over(t testing.TB, src offline.Source, live ...string) offline.Source {
	t.Helper()
	base, err := offline.NewBase(Files(t, live...).Files)
	if err != nil {
		t.Fatal(err)
	}
	src.Base = base
	return src
}
