package audit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
)

func TestOnlyTheUpgradeStepsThatApplyAreShown(t *testing.T) {
	const (
		build = "{apiVersion: shipwright.io/v1beta1, kind: Build, metadata: {name: b}, spec: {source: {git: {url: 'https://git.test/a'}}}}"
		proxy = "{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: p}, spec: {ingressClassName: contour}}"
	)
	policy := offlinetest.Policy("p", "web")
	byPath := strings.Replace(policy, "anonymous: {}", "anonymous: {}, when: [{selector: request.url_path, operator: eq, value: /}]", 1)
	for _, test := range []struct {
		version, flags, document string
		want                     []string
	}{
		{"0.3.0", "", proxy, nil},
		{"0.3.0", "", build, []string{"the upgrade ends"}},
		{"0.3.0", "--source-namespaces=team", build, nil},
		{"0.3.0", "--features=fqdn", build, nil},
		{"0.1.0", "", policy, []string{"after the upgrade"}},
		{"0.3.0", "", byPath, []string{"after the upgrade", "its scheme reads"}},
		{"0.4.0", "", build, nil},
		{"0.4.0", "", byPath, nil},
	} {
		estate := offlinetest.WithFlags(t, test.flags, test.document).Load(t.Context())
		estate.Cluster = &offline.Cluster{Installed: &offline.Installation{Namespace: "z", Version: test.version, ReadyReplicas: 1}}
		var got []string
		for _, f := range Run(t.Context(), estate).Findings {
			if f.Rule == "upgrade" {
				got = append(got, strings.Join(strings.Fields(f.Message)[:3], " "))
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s %s %.70s (-want +got):\n%s", test.version, test.flags, test.document, diff)
		}
	}
}
