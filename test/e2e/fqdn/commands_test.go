package fqdn

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func TestCommandsLookAtEveryKind(t *testing.T) {
	own := e2e.Own(t, cluster.HTTPProxies, cluster.HTTPRoutes, cluster.DomainGrants)
	binary, err := tools.Hostwarden(t.Context())
	e2e.Must(t, err)
	run := func(stdin, args string, code int, texts ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, append(strings.Fields(args), "--features=fqdn", "--contour-gateways=default/contour=contour")...)
		cmd.Env, cmd.Stdin = []string{"KUBECONFIG=" + own.Kubeconfig, "GORACE=atexit_sleep_ms=0"}, strings.NewReader(stdin)
		out, _ := cmd.CombinedOutput() // the exit code tells
		e2e.Contains(t, fmt.Sprintf("%sexit %d", out, cmd.ProcessState.ExitCode()), append(texts, fmt.Sprint("exit ", code))...)
	}
	b := own.Namespace(t)
	e2e.Must(t, own.Apply(t.Context(), cluster.Holder("HTTPProxy", "default", "shop", "shop.test"),
		cluster.Holder("Ingress", b, "paths", "shop.test"), cluster.Holder("HTTPRoute", b, "login", "login.shop.test")))
	own.MustApply(t, "{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: shop}, spec: {domain: shop.test, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}}")

	const clash, ungranted = `host "shop.test" in class "contour" is also held by`, `host "login.shop.test" is in domain "shop.test", which DomainGrant shop does not give`
	run("", "audit --host-kinds=HTTPProxy", 1, clash, ungranted, "(not enforced: see --host-kinds)",
		"2 errors, 1 warning")
	run("", "audit", 1, clash, ungranted, "3 errors, 0 warnings")
	run("", "explain host shop.test --host-kinds=HTTPProxy", 0, "domain shop.test: granted by DomainGrant shop to the namespaces with kubernetes.io/metadata.name=default",
		"class contour: held by HTTPProxy default/shop", "held by Ingress "+b+"/paths", "its kind is not enforced; not granted to its namespace; a duplicate")
	login, err := cluster.Holder("HTTPProxy", "default", "login", "login.shop.test").MarshalJSON()
	e2e.Must(t, err)
	run(string(login), "check --cluster - --host-kinds=HTTPProxy", 0)
	run(string(login), "check --cluster -", 0, "must remove it from HTTPRoute "+b+"/login")
	run(strings.Replace(string(login), "default", b, 1), "check --cluster -", 1, ungranted)
}
