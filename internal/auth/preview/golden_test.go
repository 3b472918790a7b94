package preview

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const testdata = "testdata"

// TestGolden pins all that some manifests come to, in both modes: admission, every generated object,
// every status, and what protects each route. `make golden` rewrites the files.
func TestGolden(t *testing.T) {
	const examples = "../../../manifests/examples/auth/"
	inputs := map[string][]string{
		"example-toystore":    {examples + "toystore.yaml", examples + "policy.yaml"},
		"example-shared-host": {examples + "shared-host.yaml"},
	}
	for _, file := range must(filepath.Glob(testdata + "/*.in.yaml")) {
		inputs[strings.TrimSuffix(filepath.Base(file), ".in.yaml")] = []string{file}
	}
	for _, file := range must(filepath.Glob("../../../test/conformance/testdata/*.yaml")) {
		inputs["world-"+strings.TrimSuffix(filepath.Base(file), ".yaml")] = []string{file}
	}
	for name, files := range inputs {
		for mode, filter := range map[string]bool{"plain": false, "filter": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				got, path := outcomeOf(files, auth.Options{Provider: "authorino", PlainHosts: true, GatewayFilter: filter}), filepath.Join(testdata, name+"."+mode+".out.yaml")
				if *update {
					must(0, os.WriteFile(path, []byte(got), 0o644))
				}
				if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", path, diff)
				}
			})
		}
	}
}

// outcomeOf stores the policies last and one by one, also those that admission refuses.
func outcomeOf(files []string, options auth.Options) string {
	var out strings.Builder
	m := NewMemory(options)
	for _, p := range putManifests(m, files) {
		a := m.Resolver().Admit(p, nil)
		if a.Refusal != nil {
			fmt.Fprintf(&out, "# %s is refused: %s\n", p.ID(), a.Refusal.Message)
		}
		for _, warning := range a.Warnings {
			fmt.Fprintf(&out, "# %s is warned: %s\n", p.ID(), warning)
		}
		m.PutPolicy(p)
		m.Settle()
	}
	picture := m.Picture()
	for _, e := range picture.Exposures() {
		judges := lists.Map(e.Judges, func(j Judge) string { return j.Config.Owner.String() })
		access := [...]string{Open: "open", PartlyOpen: "partly open", Anonymous: "anonymous", Checked: "checked", Denied: "denied"}[e.Access()]
		fmt.Fprintf(&out, "# %s on %s, by %s: %s, judges %s\n", e.Host, e.Gateway, e.Route, access, judges)
	}
	for _, p := range m.Given() {
		writeYAML(&out, statusOf(p, picture.Policies[p.ID()].Status))
		for _, object := range picture.Policies[p.ID()].Manifests() {
			writeYAML(&out, object)
		}
	}
	for _, filter := range m.Filters() {
		writeYAML(&out, must(json.Marshal(filter)))
	}
	return out.String()
}

// statusOf leaves out the times, and the conditions that each ancestor repeats.
func statusOf(p *index.AuthPolicy, status index.AuthPolicyStatus) json.RawMessage {
	status.Conditions, status.Ancestors = slices.Clone(status.Conditions), slices.Clone(status.Ancestors)
	for i := range status.Ancestors {
		status.Ancestors[i].Conditions = nil
	}
	for i := range status.Conditions {
		status.Conditions[i].LastTransitionTime = metav1.Time{}
	}
	object := fmt.Sprintf(`{"policy":%q,"status":%s}`, p.ID(), must(json.Marshal(status)))
	return []byte(strings.NewReplacer(`"lastTransitionTime":null,`, "", `,"conditions":null`, "").Replace(object))
}

// putManifests returns the policies. Each object is younger than those above it.
func putManifests(m *Memory, files []string) (policies []*index.AuthPolicy) {
	created := int64(0)
	for _, file := range files {
		decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(must(os.ReadFile(file))))
		for {
			var raw json.RawMessage
			err := decoder.Decode(&raw)
			if errors.Is(err, io.EOF) {
				break
			}
			created++
			switch must(index.Decode[metav1.TypeMeta](must(raw, err))).Kind {
			case "AuthPolicy":
				p := must(index.Decode[index.AuthPolicy](raw))
				p.Created, policies = created, append(policies, p)
			case "HTTPRoute", "GRPCRoute":
				route := must(index.Decode[index.Route](raw))
				route.Created = created
				m.PutRoute(route)
			case "Gateway":
				m.PutGateway(must(index.Decode[index.Gateway](raw)))
			case "ListenerSet":
				m.PutListenerSet(must(index.Decode[index.Gateway](raw)))
			case "GatewayClass":
				m.PutGatewayClass(must(index.Decode[index.GatewayClass](raw)))
			case "Namespace":
				m.PutNamespace(must(index.Decode[index.Namespace](raw)))
			case "DomainGrant":
				m.PutGrant(must(index.Decode[domains.Grant](raw)))
			}
		}
	}
	return policies
}

func writeYAML(out *strings.Builder, object json.RawMessage) {
	out.WriteString("---")
	writeValue(out, object, "\n")
	out.WriteString("\n")
}

// writeValue keeps what is short on one line, so that the files stay short and their diffs narrow.
func writeValue(out *strings.Builder, value json.RawMessage, newLine string) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch long := len(value) > 140; {
	case long && json.Unmarshal(value, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			out.WriteString(newLine + name + ":")
			writeValue(out, fields[name], newLine+"  ")
		}
	case long && json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			out.WriteString(newLine + "-")
			writeValue(out, item, newLine+"  ")
		}
	default:
		out.WriteString(" " + string(value))
	}
}
