package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
)

func authJSON(t *testing.T, name, spec string) []byte {
	t.Helper()
	raw, err := yaml.ToJSON(fmt.Appendf(nil, "metadata: {namespace: app, name: %s}\nspec: {%s}", name, spec))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func putAuthObject[T any](t *testing.T, put func(*T), name, spec string) {
	t.Helper()
	obj, err := index.Decode[T](authJSON(t, name, spec))
	if err != nil {
		t.Fatal(err)
	}
	put(obj)
}

// authCluster is a cluster whose dry runs and reads have a fixed outcome.
type authCluster struct {
	auth.Objects
	problem            string
	dryRunErr, readErr error
}

func (c authCluster) CheckScheme(context.Context, *index.AuthPolicy) (string, error) {
	return c.problem, c.dryRunErr
}

func (c authCluster) admit(_ context.Context, p, old *index.AuthPolicy) (auth.Admission, error) {
	with := func(policies ...*index.AuthPolicy) *auth.Cluster {
		objects := c.Objects
		objects.Policies = maps.Clone(objects.Policies)
		for _, policy := range policies {
			if policy != nil {
				objects.PutPolicy(policy)
			}
		}
		return auth.Builder{}.Build(objects)
	}
	return with(p).AdmitPolicy(p.NamespacedName(), with(old)), c.readErr
}

func TestAuthChain(t *testing.T) {
	on := func(route, rules string) string {
		return "targetRef: {kind: HTTPRoute, name: " + route + "}, rules: [" + rules + "], authScheme: {authentication: {all: {anonymous: {}}}}"
	}
	view := auth.NewObjects()
	putAuthObject(t, view.PutParent, "public", "listeners: [{name: l, protocol: HTTP, port: 80}]")
	putAuthObject(t, view.PutRoute, "held", "parentRefs: [{name: public}], hostnames: [x.a.com]")
	putAuthObject(t, view.PutRoute, "wide", "parentRefs: [{name: public}], hostnames: ['*.a.com']")
	putAuthObject(t, view.PutRoute, "mesh", "parentRefs: [{name: public}, {group: '', kind: Service, name: extra}], hostnames: [b.com]")
	putAuthObject(t, view.PutPolicy, "holder", on("held", ""))
	const rename = "; to rename it, annotate the new policy with hostwarden.io/handover=holder"
	broken := errors.New("no route to host")

	for _, tc := range []struct {
		name, old, spec string
		// cluster is nil for the offline chain.
		cluster *authCluster
		want    string
	}{
		{"a free host", "", on("wide", "{hosts: [y.a.com]}"), nil, "admitted by auth-hosts: "},
		{"a wildcard over another policy's host", "", on("wide", ""), nil, "admitted by auth-hosts: "},
		{"a parent that is no Gateway", "", on("mesh", ""), nil,
			"warned by auth-hosts: requests that reach HTTPRoute app/mesh through Service extra are not checked: only Gateways and their ListenerSets are followed"},
		{"a likely regular expression", "", on("wide", "{hosts: [y.a.com], paths: ['/toy.*', '*']}"), nil,
			`warned by auth-hosts: spec.rules[0].paths[0]: "/toy.*" is no regular expression: the dot must be in the path`},
		{"a missing target", "", on("absent", ""), nil, "warned by auth-hosts: spec.targetRef: HTTPRoute app/absent does not exist; the policy takes effect when it does"},
		{"a rule's host that is wider than the target's", "", on("mesh", "{hosts: ['*.com']}"), nil, `refused by auth-hosts: spec.rules[0].hosts[0]: "*.com" ` +
			"is not served by HTTPRoute app/mesh, whose hosts are b.com; use one of those, or add it to the target first"},
		{"an update that takes a held target", on("wide", ""), on("held", ""), nil,
			"refused by auth-hosts: spec.targetRef: HTTPRoute held is already the target of AuthPolicy app/holder; add the rules there, or delete it first" + rename},
		{"an invalid spec that does not change", "rules: []", "rules: []", &authCluster{dryRunErr: broken, readErr: broken}, "admitted by auth-hosts: "},
		{"a refused dry run", "", on("wide", ""), &authCluster{problem: "no"}, "refused by auth-scheme: no"},
		{"a failed dry run", "", on("wide", ""), &authCluster{dryRunErr: broken},
			"retry by auth-scheme: hostwarden cannot check spec.authScheme now: no route to host; try again"},
		{"a failed read", "", on("held", ""), &authCluster{readErr: broken},
			"retry by auth-hosts: hostwarden cannot check the policy's hosts now: no route to host; try again"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			chain := AuthChain(auth.Options{}, authCluster{Objects: view}.admit, nil)
			if tc.cluster != nil {
				tc.cluster.Objects = view
				chain = AuthChain(auth.Options{}, tc.cluster.admit, tc.cluster)
			}
			req := &admissionv1.AdmissionRequest{Operation: admissionv1.Create}
			if req.Object.Raw = authJSON(t, "p", tc.spec); tc.old != "" {
				req.Operation, req.OldObject.Raw = admissionv1.Update, authJSON(t, "p", tc.old)
			}
			v := chain.Review(t.Context(), req)
			got := v.Outcome() + " by " + v.Rule + ": " + strings.Join(v.Warnings, "\n")
			if v.Refusal != nil {
				got += v.Refusal.Message
			}
			if got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}
