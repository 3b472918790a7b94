package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func TestPackagedChartIsReproducibleAndHelmReadsIt(t *testing.T) {
	chart, copied := os.DirFS(tools.Path("manifests", "chart")), t.TempDir()
	e2e.Must(t, os.CopyFS(copied, chart))
	e2e.Must(t, os.Chtimes(filepath.Join(copied, "values.yaml"), time.Time{}, time.Unix(1e9, 0)))
	first, err := packageChart(chart)
	e2e.Must(t, err)
	second, err := packageChart(os.DirFS(copied))
	e2e.Must(t, err)
	if !bytes.Equal(first, second) {
		t.Error("a copy of the chart gives another archive")
	}

	path := filepath.Join(t.TempDir(), "hostwarden.tgz")
	e2e.Must(t, os.WriteFile(path, first, 0o600))
	fromArchive, err := cluster.Helm(t.Context(), "template", path, "--kube-version", "1.34.0")
	e2e.Must(t, err)
	fromFolder, err := cluster.Helm(t.Context(), "template", copied, "--kube-version", "1.34.0")
	e2e.Must(t, err)
	if fromArchive != fromFolder {
		t.Error("the archive renders otherwise than the folder")
	}
}

func TestSBOMNamesTheLinkedModules(t *testing.T) {
	binary, err := tools.Hostwarden(t.Context())
	e2e.Must(t, err)
	text, err := sbom("1.0.0+abc", []string{binary})
	e2e.Must(t, err)
	var document bom
	e2e.Must(t, json.Unmarshal(text, &document))
	if got := document.Metadata.Component.PURL; got != "pkg:golang/github.com/hostwarden/hostwarden@1.0.0%2Babc" {
		t.Errorf("it describes %s", got)
	}
	for _, want := range []string{"pkg:golang/k8s.io/client-go@v0.", "pkg:golang/stdlib@1."} {
		if !slices.ContainsFunc(document.Components, func(c component) bool { return strings.HasPrefix(c.PURL, want) }) {
			t.Errorf("no component %s", want)
		}
	}
}
