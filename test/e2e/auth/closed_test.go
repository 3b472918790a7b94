package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestAWildcardGetsPlainHosts(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.gateway("public", wildcard)
	wantCondition(t, s.guard("wiki", "wiki.corp.test"), "Enforced", "Enforced")
	s.wantKeys(nil)

	s.route("docs", "hostnames: [docs.corp.test]")
	all := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	wantCondition(t, all, "Enforced", "Enforced")
	e2e.Contains(t, suite.MustKubectl(t, "", "get", "envoyfilters", "-n", s.edge, "-o", "yaml"), "strip_any_host_port", "workloadSelector")
	s.wantKeys(map[string]string{})
	if out := command(t, "hosts", "--open"); strings.Contains(out, "corp.test") {
		t.Errorf("hosts --open prints:\n%s", out)
	}
	suite.Delete(t, all)
	s.wantKeys(nil)
}

func TestAWildcardIsNotEnforcedWithoutTheRightToItsFilter(t *testing.T) {
	serveWith(t, cluster.Options{Features: "auth", Values: []string{"auth.plainHosts=false"}, Args: []string{"--auth-plain-hosts=true"}})
	suite.PlayAuthorino(t)
	s, all := platform(t)
	s.route("docs", "hostnames: [docs.corp.test]")
	wantCondition(t, s.guard("wiki", "wiki.corp.test"), "Enforced", "Enforced")
	wantCondition(t, all, "Enforced", "FilterNotReady")
	e2e.Contains(t, command(t, "hosts", "--open", "--auth-plain-hosts"), "docs.corp.test")
}

func TestTheRightToWriteEnvoyFiltersIsNoControlOfTheGateways(t *testing.T) {
	const (
		account = "system:serviceaccount:hostwarden:hostwarden"
		add     = `[{"op": "add", "path": "/spec/configPatches/-", "value": %s}]`
		lua     = `{"applyTo": "HTTP_FILTER", "match": {"context": "GATEWAY"}, "patch": {"operation": "INSERT_FIRST", "value": {"name": "lua",
			"typed_config": {"@type": "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua", "inlineCode": "--"}}}}`
		onRoute = `{"applyTo": "HTTP_ROUTE", "match": {"context": "GATEWAY"}, "patch": {"operation": "MERGE", "value": {%s}}}`
		off     = `"typed_per_filter_config": {"envoy.filters.http.ext_authz": {"disabled": true,
			"@type": "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"}}`
		only = "may write only patches"
	)
	for mode, exemption := range map[string]string{"false": only, "true": ""} {
		t.Run("gatewayFilter="+mode, func(t *testing.T) {
			withFilter(t, mode)
			s, _ := platform(t)
			s.wantKeys(map[string]string{})
			const filter = `{apiVersion: networking.istio.io/v1alpha3, kind: EnvoyFilter, metadata: {namespace: %s, name: %s}, spec: {}}`
			ours, foreign := e2e.Object(t, filter, s.edge, generated.FilterName("public")), s.apply(filter, s.app, "hostwarden-theirs")
			t.Cleanup(func() { suite.Delete(t, foreign) })
			// The API server takes a moment to load a policy, and to forget the last one.
			want := func(obj *unstructured.Unstructured, patch, refusal string) {
				t.Helper()
				e2e.Eventually(t, func() error {
					err := suite.Write(t, account, obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
						dryRun := []string{metav1.DryRunAll}
						if patch == "" {
							return nil, client.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{DryRun: dryRun})
						}
						next, err := cluster.ResourceOf(suite.Dynamic, obj).
							Patch(t.Context(), obj.GetName(), types.JSONPatchType, []byte(patch), metav1.PatchOptions{DryRun: dryRun})
						e2e.Must(t, err)
						return client.Update(t.Context(), next, metav1.UpdateOptions{DryRun: dryRun})
					}).Err
					if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
						return errors.Join(fmt.Errorf("%s: want the refusal %q", patch, refusal), err)
					}
					return nil
				})
			}
			want(ours, fmt.Sprintf(add, lua), only)
			want(ours, fmt.Sprintf(add, fmt.Sprintf(onRoute, off)), exemption)
			want(ours, fmt.Sprintf(add, fmt.Sprintf(onRoute, off+`, "route": {"cluster": "elsewhere"}`)), only)
			want(ours, fmt.Sprintf(add, fmt.Sprintf(onRoute, strings.Replace(off, "envoy.filters.http.ext_authz", "lua", 1))), only)
			want(ours, `[{"op": "add", "path": "/spec/configPatches/0/patch/value/typed_config/merge_slashes", "value": false}]`, only)
			want(ours, `[{"op": "replace", "path": "/spec", "value": {"configPatches": []}}]`, "for one Gateway")
			want(ours, "", "")
			want(foreign, "", "of its own")
			want(foreign, `[{"op": "add", "path": "/metadata/labels", "value": {"app.kubernetes.io/managed-by": "hostwarden"}}]`, "of its own")
		})
	}
}

func TestAnAnonymousPolicyOpensNoMoreThanItNames(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.gateway("public", wildcard)
	s.route("shop", "hostnames: [api.corp.test]")
	health := s.policy("health", "shop", "rules: [{paths: [/health]}], "+anonymous)
	suite.Create(t, health).Admitted(t, pathGap)
	wantCondition(t, health, "Enforced", "Enforced")

	e2e.Must(t, suite.Create(t, s.policy("all", "Gateway/public", keys)).Err)
	wantCondition(t, health, "Accepted", "ExceedsRules")
	wantAnswer(t, "GET http://api.corp.test/admin", "is denied")
	wantAnswer(t, "GET http://api.corp.test/health", "is checked, but anonymously")
	suite.Delete(t, health)
	refusedSoon(t, health, "needs no credential")
}

func TestCommandsGoByTheStoredObjects(t *testing.T) {
	d := serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	wantCondition(t, s.guard("shop", "a.com"), "Enforced", "Enforced")
	d.Replicas[0].Stop()
	e2e.Must(t, d.ReportReady(t.Context(), 0))
	s.route("shop", "hostnames: [a.com, b.com]")
	wantAnswer(t, "GET http://a.com/", "is checked")
	wantAnswer(t, "GET http://b.com/", "is open")
	if out := command(t, "hosts", "--open"); !strings.Contains(out, "b.com") || strings.Contains(out, "a.com") {
		t.Errorf("hosts --open prints:\n%s", out)
	}
	e2e.Contains(t, command(t, "audit"), `host "b.com"`, "[auth-stored]", "no replica is ready", "no replica holds the Lease")
	_, err := suite.Kubectl(context.Background(), "", "delete", "validatingwebhookconfiguration", "hostwarden")
	e2e.Must(t, err)
	e2e.Contains(t, command(t, "audit"), "no ValidatingWebhookConfiguration calls it")
}
