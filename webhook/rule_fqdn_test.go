package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

const includes = "; to split the host, drop virtualhost here and list this one in the holder's includes"

// fakeRegistry judges by its stored objects, and only warns in "warn". The host "closed" is granted to nobody, and
// "theirs" to an enforced namespace. The namespace "full" has spent its budget.
type fakeRegistry struct {
	rules  hosts.Rules
	stored []*hosts.Object
	wants  []string
}

func (*fakeRegistry) Await(context.Context, hosts.Kind) error { return nil }

func (*fakeRegistry) WarnOnly(_ context.Context, namespace string) bool { return namespace == "warn" }
func (*fakeRegistry) Enforced(namespace string) bool                    { return namespace != "warn" }
func (*fakeRegistry) Grant(string, string) (allowed, shared bool)       { return true, false }
func (*fakeRegistry) Listeners(hosts.Parent) *index.Gateway             { return nil }
func (*fakeRegistry) Namespace(name string) (*index.Namespace, bool) {
	return index.BareNamespace(name), true
}
func (*fakeRegistry) Spent(namespace string) int {
	return map[string]int{"full": hosts.Budget}[namespace]
}

func (f *fakeRegistry) Index() hosts.Index {
	return hosts.Index{Naming: func(string) []*hosts.Object { return f.stored }, Inheriting: func(hosts.Parent) []*hosts.Object { return nil }}
}

func (*fakeRegistry) Protected(uses []domains.Use) []domains.Use {
	return slices.DeleteFunc(slices.Clone(uses), func(use domains.Use) bool { return use.Host != "theirs" })
}

func (f *fakeRegistry) Reserve(_ context.Context, want hosts.Want) (hosts.Outcome, error) {
	for _, key := range want.Keys {
		f.wants = append(f.wants, key.Host+map[bool]string{true: "!"}[want.Lenient])
	}
	if want.Create && want.Object.Name == "exists" {
		return hosts.Outcome{Exists: true}, nil
	}
	return f.rules.Judge(want, f.Index()), nil
}

func (*fakeRegistry) Ungranted(_ context.Context, _ string, uses []domains.Use) (string, error) {
	for _, use := range uses {
		switch use.Host {
		case "closed", "theirs":
			return "it is " + use.Host, nil
		case "unknown":
			return "", errors.New("no grants yet")
		}
	}
	return "", nil
}

func TestHostChain(t *testing.T) {
	classes, err := hosts.ParseClasses("contour")
	if err != nil {
		t.Fatal(err)
	}
	// manifest reads "namespace/name hosts [handover]".
	manifest := func(text string) []byte {
		fields := append(strings.Fields(text), "")
		namespace, name, _ := strings.Cut(fields[0], "/")
		return fmt.Appendf(nil, `{"metadata":{"namespace":%q,"name":%q,"annotations":{"hostwarden.io/handover":%q}},
			"spec":{"ingressClassName":"contour","virtualhost":{"fqdn":%q},"tls":[{"hosts":["%s"]}]}}`,
			namespace, name, fields[2], fields[1], strings.ReplaceAll(fields[1], ",", `","`))
	}
	const held = `host "x" in class "contour" is held by HTTPProxy n/old (only waiting to be deleted); choose another host, or remove it there first`
	const rename = `; for a rename or a swap, give this one the annotation "hostwarden.io/handover: old"`
	const handover = `host "x" in class "contour" is also held by HTTPProxy n/old (only waiting to be deleted), for a handover; ` +
		"Contour serves neither until one of the two is deleted or gives the host up"
	for _, test := range []struct {
		kind                      hosts.Kind
		object, old, want, wanted string
	}{
		{hosts.Ingress, "n/a x,y", "", "", "x y"},
		{hosts.Ingress, "m/a w,x", "", "fqdn 403 " + held, "w x"},
		{hosts.Ingress, "m/a closed,x,y", "m/a closed,x",
			`host "x" in class "contour" is also held by HTTPProxy n/old (only waiting to be deleted); remove it from all but one namespace`, "y"},
		{hosts.Ingress, "m/a x", "m/a x,y", `host "x" in class "contour" is also held by HTTPProxy n/old (only waiting to be deleted); remove it from all but one namespace`, ""},
		{hosts.Ingress, "m/a closed,y", "m/a y", "domain 403 it is closed", ""},
		{hosts.Ingress, "m/a unknown", "", "domain 503 hostwarden is not ready: no grants yet; try again", ""},
		{hosts.Ingress, "m/exists y", "", `fqdn 409 ingresses.networking.k8s.io "exists" already exists`, "y"},
		{hosts.Ingress, "warn/a closed,y", "", "hostwarden would refuse this: it is closed", "closed! y!"},
		{hosts.Ingress, "warn/a closed,theirs", "", "domain 403 it is theirs", ""},
		{hosts.Ingress, "warn/a x", "", "fqdn 403 " + held, "x!"},
		{hosts.Ingress, "warn/a unknown", "", "domain 503 hostwarden is not ready: no grants yet; try again", ""},
		{hosts.HTTPProxy, "warn/a own", "", `hostwarden would refuse this: host "own" in class "contour" is held by HTTPProxy warn/old; ` +
			"choose another host, or remove it there first" + rename + includes, "own!"},
		{hosts.Ingress, "full/a y", "", "", "y"},
		{hosts.Ingress, "full/a y,z", "full/a v,w", "", "y z"},
		{hosts.Ingress, "full/a y,z", "", `fqdn 403 the objects of namespace "full" would name 20001 hosts beyond the first of each, ` +
			"counting each gateway, and may name 20000; remove hosts, gateways or objects there, or use a wildcard", ""},
		{hosts.HTTPProxy, "n/new x", "", "fqdn 403 " + held + rename + includes, "x"},
		{hosts.HTTPProxy, "m/new x", "", "fqdn 403 " + held + includes, "x"},
		{hosts.Ingress, "m/new x n/old", "", "fqdn 403 " + held +
			`; across namespaces it is the holder that needs the annotation "hostwarden.io/handover: m/new"`, "x"},
		{hosts.HTTPProxy, "n/new x old", "", handover, "x"},
		{hosts.HTTPProxy, "n/new x n/old", "n/new x", handover, ""},
		{hosts.HTTPProxy, "n/new y Old!", "", "annotation hostwarden.io/handover names no HTTPProxy; write name or namespace/name", "y"},
	} {
		holder := &hosts.Object{Meta: index.Meta{Namespace: "n", Name: "old"}, Kind: hosts.HTTPProxy, Class: "contour",
			Hosts: []string{"x"}, Terminating: true}
		warned := &hosts.Object{Meta: index.Meta{Namespace: "warn", Name: "old"}, Kind: hosts.HTTPProxy, Class: "contour",
			Hosts: []string{"own"}}
		f := &fakeRegistry{stored: []*hosts.Object{holder, warned}}
		f.rules = hosts.Rules{Classes: classes, Cluster: f}
		req := &admissionv1.AdmissionRequest{Operation: admissionv1.Create}
		req.Namespace, _, _ = strings.Cut(test.object, "/")
		if req.Object.Raw = manifest(test.object); test.old != "" {
			req.Operation, req.OldObject.Raw = admissionv1.Update, manifest(test.old)
		}
		v := HostChain(test.kind, f.rules, f, f, false).Review(t.Context(), req)
		got := strings.Join(v.Warnings, "|")
		if v.Refusal != nil {
			got += fmt.Sprint(v.Rule, " ", v.Refusal.Code, " ", v.Refusal.Message)
		}
		if wanted := strings.Join(f.wants, " "); got != test.want || wanted != test.wanted {
			t.Errorf("%s %s:\ngot  %s, reserving %q\nwant %s, reserving %q", test.kind, test.object, got, wanted, test.want, test.wanted)
		}
	}
}
