package audit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/informers"
)

func TestALiveObjectThatDoesNotDecodeIsOnlyNamed(t *testing.T) {
	const proxies = `{"metadata": {"namespace": "a", "name": "odd"}, "spec": {"virtualhost": {"fqdn": 5}}},
		{"metadata": {"namespace": "a", "name": "one"}, "spec": {"ingressClassName": "contour", "virtualhost": {"fqdn": "x"}}},
		{"metadata": {"namespace": "b", "name": "two"}, "spec": {"ingressClassName": "contour", "virtualhost": {"fqdn": "x"}}}`
	const policies = `{"metadata": {"namespace": "a", "name": "p"}, "spec": {}, "status": {"hosts": 5}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		items := map[string]string{"httpproxies": proxies, "authpolicies": policies}[path.Base(r.URL.Path)]
		_, _ = fmt.Fprintf(w, `{"metadata": {"resourceVersion": "1"}, "items": [%s]}`, items)
	}))
	defer server.Close()
	client, err := informers.NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	out := Run(t.Context(), load(t, offlinetest.Files(t).Rules, client))
	want := report.List[report.Note]{
		{Text: "the status of AuthPolicy a/p, which cannot be read"},
		{Text: "HTTPProxy a/odd, which cannot be read: spec.virtualhost.fqdn must be a string; put it in quotes"},
	}
	if diff := cmp.Diff(want, out.NotChecked); diff != "" || out.Errors != nil || len(out.Findings) != 2 {
		t.Errorf("%s\n%+v", diff, out)
	}
}

func TestAuditReportsWhatAnEditOfAListenerBroughtAbout(t *testing.T) {
	const (
		from   = `"allowedRoutes": {"namespaces": {"from": "All"}}`
		onEdge = `"parentRefs": [{"name": "edge", "namespace": "platform"}]`
	)
	items := map[string]string{
		"gateways": `{"metadata": {"namespace": "platform", "name": "edge"}, "spec": {"listeners": [
			{"name": "a", "port": 80, "protocol": "HTTP", "hostname": "held", ` + from + `},
			{"name": "b", "port": 80, "protocol": "HTTP", "hostname": "granted", ` + from + `}]}}`,
		"httproutes": `{"metadata": {"namespace": "shop", "name": "web"}, "spec": {"hostnames": ["held"], ` + onEdge + `}},
			{"metadata": {"namespace": "team", "name": "heir"}, "spec": {` + onEdge + `}}`,
		"namespaces":   `{"metadata": {"name": "shop"}}`,
		"domaingrants": `{"metadata": {"name": "shop"}, "spec": {"domain": "granted", "namespaces": ["shop"]}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"metadata": {"resourceVersion": "1"}, "items": [%s]}`, items[path.Base(r.URL.Path)])
	}))
	defer server.Close()
	client, err := informers.NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	rules := offlinetest.WithFlags(t, "--features=fqdn --host-kinds=HTTPRoute --platform-namespaces=platform").Rules
	var got []string
	for _, f := range Run(t.Context(), load(t, rules, client)).Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Object, ": ", strings.Split(f.Message, ";")[0]))
	}
	want := []string{
		`error HTTPRoute shop/web: host "held" on Gateway platform/edge is also held by HTTPRoute team/heir`,
		`error HTTPRoute team/heir: it gets a listener's host: host "granted" is in domain "granted", ` +
			`which DomainGrant shop does not give to namespace "team"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func load(t *testing.T, rules options.Rules, client *informers.Client) *offline.Estate {
	cluster := &offline.Cluster{Client: client}
	return offline.Source{Rules: rules, Cluster: cluster, Need: offline.Need{Hosts: true, Auth: true}}.Load(t.Context())
}

func TestAServiceThatIsGuardedOnOneHostAndOpenOnAnother(t *testing.T) {
	ingress := func(name, host, path, annotations string) string {
		return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {%s}}, spec: {ingressClassName: "+
			"nginx, rules: [{host: %s, http: {paths: [{path: %s, backend: {service: {name: app}}}]}}]}}", name, annotations, host, path)
	}
	src := offlinetest.Files(t, ingress("admin", "admin.test", "/", "nginx.ingress.kubernetes.io/auth-url: x"),
		ingress("health", "admin.test", "/healthz", ""), ingress("status", "status.test", "/", ""))
	got := Run(t.Context(), src.Load(t.Context())).Findings
	if len(got) != 1 || got[0].Object.Name != "status" || !strings.Contains(got[0].Message, "to Service team/app without a credential") {
		t.Errorf("got %+v", got)
	}
}
