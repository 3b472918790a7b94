package offline

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// secretive has a credential in each place where one is commonly written.
const secretive = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partner, namespace: web, annotations: {note: hunter2}}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [partner.corp.example]
  rules: [{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: authorization, value: hunter2}]}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: partner, namespace: web}
spec:
  targetRef: {kind: HTTPRoute, name: partner}
  authScheme:
    authentication:
      sso: {jwt: {issuerUrl: "https://hunter2.corp.example"}}
      probe: {anonymous: {}, when: [{selector: request.headers.x-probe, operator: eq, value: hunter2}]}
    response: {success: {headers: {x-token: {plain: {value: hunter2}}}}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: legacy, namespace: web}
spec:
  ingressClassName: edge
  virtualhost: {fqdn: legacy.corp.example}
  routes: [{conditions: [{prefix: /old}], requestHeadersPolicy: {set: [{name: authorization, value: hunter2}]}}]
`

func TestASnapshotStandsForItsCluster(t *testing.T) {
	own := e2e.Own(t, append(allCRDs(), cluster.DomainGrants, cluster.EnvoyFilters)...)
	estate, err := os.ReadFile("testdata/estate/all.yaml")
	e2e.Must(t, err)
	for document := range strings.SplitSeq(strings.TrimPrefix(string(estate), "---")+"\n---"+secretive, "\n---") {
		own.Create(t, e2e.Object(t, "%s", document)).Admitted(t)
	}
	own.MustApply(t, "%s", `{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: own, namespace: orders},
		spec: {ingressClassName: edge, virtualhost: {fqdn: own.orders.corp.example}}}`)
	own.Serve(t, cluster.Options{Values: []string{
		"fqdn.ingressClasses={public,edge}", "readerRole.enabled=true", "readerRole.groups={system:serviceaccounts:readers}",
	}})
	own.PlayAuthorino(t)
	for _, policy := range []string{"orders/api", "orders/admin", "orders/status", "edge/staff", "web/partner"} {
		namespace, name, _ := strings.Cut(policy, "/")
		own.MustKubectl(t, "", "wait", "authpolicies.hostwarden.io", name, "-n", namespace, "--for=condition=Enforced")
	}
	file := filepath.Join(t.TempDir(), "snapshot.yaml")
	var snapshot outcome
	e2e.Eventually(t, func() error { // the API server publishes a new CRD's schema a moment after it serves it
		if snapshot = bare(t, own.Kubeconfig, "", "snapshot"); snapshot.code != 0 || !strings.Contains(snapshot.stdout, "authConfigSchema") {
			return fmt.Errorf("got %+v", snapshot)
		}
		return os.WriteFile(file, []byte(snapshot.stdout), 0o600)
	})

	t.Run("holds no secret, and cannot be applied", func(t *testing.T) {
		if _, after, found := strings.Cut(snapshot.stdout, "hunter2"); found {
			t.Errorf("a credential got out, before:%.500s", after)
		}
		out, _ := own.Kubectl(t.Context(), "", "apply", "--server-side", "--force-conflicts", "-f", file)
		if strings.Contains(out, "serverside-applied") || !strings.Contains(out, "the object has been modified") {
			t.Errorf("kubectl took a part of it:\n%s", out)
		}
	})

	t.Run("gives the same verdicts", func(t *testing.T) {
		changes := []string{
			"{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: thief, namespace: orders}, " +
				"spec: {ingressClassName: edge, virtualhost: {fqdn: legacy.corp.example}}}",
			"{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: guest, namespace: web}, " +
				"spec: {ingressClassName: edge, virtualhost: {fqdn: new.orders.corp.example}}}",
			"{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: blog, namespace: web}, " +
				"spec: {targetRef: {kind: HTTPRoute, name: blog}, authScheme: {authentication: {sso: {jwt: {issuerURL: x}}}}}}",
		}
		// These lines say where the answer comes from, and whether Authorino has spoken yet.
		aside := regexp.MustCompile(`(?m)^(Settings: |Not checked: | +not enforced: |\d+ rows? with a problem).*\n`)
		for command, want := range map[string]string{
			"check -": "3 errors",
			"hosts":   "partner.corp.example",
			"explain request GET http://shop.orders.corp.example/admin": "is checked",
			"explain request GET http://partner.corp.example/":          "anonymous",
			"explain request GET http://legacy.corp.example/old/a":      "HTTPProxy web/legacy",
			"explain request GET http://legacy.corp.example/new":        "not served",
		} {
			e2e.Eventually(t, func() error {
				stdin := "--- " + strings.Join(changes, "\n--- ")
				live := bare(t, own.Kubeconfig, stdin, append(strings.Fields(command), "--cluster")...)
				based := bare(t, "", stdin, append(strings.Fields(command), "--base", file)...)
				e2e.Contains(t, based.stdout, want)
				if diff := cmp.Diff(aside.ReplaceAllString(live.stdout, ""), aside.ReplaceAllString(based.stdout, "")); diff != "" || live.code != based.code {
					return fmt.Errorf("%s: exit %d and %d (-cluster +snapshot):\n%s", command, live.code, based.code, diff)
				}
				return nil
			})
		}
	})

	t.Run("diff and audit find what is open", func(t *testing.T) {
		const change = "{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: api, namespace: orders}, " +
			"spec: {targetRef: {kind: HTTPRoute, name: api}, authScheme: {authentication: {all: {anonymous: {}}}}}}"
		if out := bare(t, own.Kubeconfig, change, "diff", "--cluster", "-"); out.code != 1 {
			t.Errorf("got %+v", out)
		} else {
			e2e.Contains(t, out.stdout, "OPENS  orders.corp.example", "apiKey -> anonymous", "1 change, 1 to review")
		}
		audit := bare(t, own.Kubeconfig, "", "audit", "--require-auth", "-n", "web").stdout
		if e2e.Contains(t, audit, "HTTPRoute web/blog: blog.corp.example is open"); strings.Contains(audit, "HTTPRoute orders/") {
			t.Errorf("it went beyond the namespace:\n%s", audit)
		}
	})

	t.Run("lets a team find out why", func(t *testing.T) {
		team := accountConfig(t, own, "team")
		own.MustKubectl(t, "", "create", "role", "own", "-n", "orders", "--verb=list",
			"--resource=httpproxies,ingresses,httproutes,authpolicies.hostwarden.io")
		own.MustKubectl(t, "", "create", "rolebinding", "own", "-n", "orders", "--role=own", "--serviceaccount=hostwarden:team")
		await := func(args ...string) {
			e2e.Eventually(t, func() error {
				_, err := own.Kubectl(t.Context(), "", append(args, "--kubeconfig", team)...)
				return err
			})
		}
		await("get", "httproutes", "-n", "orders")
		const ask = "ask your platform team"
		alone := bare(t, team, "", "audit", "-n", "orders")
		if e2e.Contains(t, alone.stdout, ask, "whether each class is allowed"); strings.Contains(alone.stdout, "[class]") {
			t.Errorf("a false error:\n%s", alone.stdout)
		}
		request := []string{"explain", "request", "GET", "http://shop.orders.corp.example/", "-n", "orders"}
		e2e.Contains(t, bare(t, team, "", request...).stdout, "is unknown", ask)

		e2e.Contains(t, own.MustKubectl(t, "", "get", "clusterrolebinding", "hostwarden-reader", "-o", "yaml"), "system:serviceaccounts:readers")
		own.MustKubectl(t, "", "create", "clusterrolebinding", "team", "--clusterrole=hostwarden-reader", "--serviceaccount=hostwarden:team")
		await("get", "domaingrants")
		e2e.Contains(t, bare(t, team, "", "audit", "-n", "orders").stdout, "Settings: from Deployment hostwarden/hostwarden.")
		e2e.Contains(t, bare(t, team, "", append(request, "--cluster", "--base", file)...).stdout, "is open", "HTTPRoute orders/shop")
		if out := bare(t, team, "", "snapshot"); out.code != 2 || strings.Contains(out.stdout, "kind:") {
			t.Errorf("a partial snapshot: %+v", out)
		}
		if _, err := own.Kubectl(t.Context(), "", "get", "authpolicies.hostwarden.io", "-n", "web", "--kubeconfig", team); err == nil {
			t.Error("the role shows another team's scheme")
		}
	})
}
