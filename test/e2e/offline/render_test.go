package offline

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

const fluxTree = `
--- {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux}, spec: {url: %q}}
--- {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: ui, namespace: ops}, spec: {values: {host: ui.corp.test},
  chart: {spec: {chart: app, version: 1.x, sourceRef: {kind: HelmRepository, namespace: flux, name: charts}}}}}
--- {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: vault, namespace: ops}, spec: {valuesFrom: [{name: hidden}],
  chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, namespace: flux, name: charts}}}}}
`

func TestTheRecipeRendersAFluxTree(t *testing.T) {
	dir := t.TempDir()
	repository := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer repository.Close()
	for name, text := range map[string]string{
		"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.2.0}",
		"app/templates/ingress.yaml": "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: {{ .Release.Name }}\n" +
			"spec:\n  rules:\n  - host: {{ .Values.host }}\n",
		"tree/kustomization.yaml": "resources: [all.yaml]",
		"tree/all.yaml":           strings.ReplaceAll(fmt.Sprintf(fluxTree, repository.URL), "--- ", "---\n"),
	} {
		e2e.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		e2e.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	path := os.Getenv("PATH")
	for _, name := range []string{"helm", "kubectl"} {
		program, err := tools.Find(t.Context(), name)
		e2e.Must(t, err)
		path = filepath.Dir(program) + string(filepath.ListSeparator) + path
	}
	rendered, err := tools.Run(t.Context(), dir, []string{"PATH=" + path, "HOME=" + dir, "KUBECONFIG=" + os.DevNull}, "bash", "-ec",
		`{ helm package app; helm repo index .; } > /dev/null; "$0" tree`, tools.Path("manifests", "examples", "ci", "render-flux.sh"))
	e2e.Must(t, err)

	e2e.Contains(t, bare(t, "", "", "hosts", "-f", filepath.Join(dir, "tree")).stdout, "Found no host", "the hosts in 2 HelmReleases")
	e2e.Contains(t, bare(t, "", rendered, "hosts", "-f", "-").stdout,
		"ui.corp.test", "Ingress ops/ui", "the hosts in 1 HelmRelease, such as HelmRelease ops/vault")
}
