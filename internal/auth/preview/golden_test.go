package preview

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestGolden pins what some manifests come to: admission, what protects each route, every status, and the checks. For
// the examples it pins every generated object whole. `make golden` rewrites the files.
func TestGolden(t *testing.T) {
	const examples = "../../../manifests/examples/auth/"
	inputs := map[string][]string{
		"example-toystore":    {examples + "toystore.yaml", examples + "policy.yaml"},
		"example-shared-host": {examples + "shared-host.yaml"},
	}
	for _, file := range must(filepath.Glob("testdata/*.in.yaml")) {
		inputs[strings.TrimSuffix(filepath.Base(file), ".in.yaml")] = []string{file}
	}
	for name, files := range inputs {
		t.Run(name, func(t *testing.T) {
			all := documents(lists.Map(files, func(file string) string { return string(must(os.ReadFile(file))) })...)
			got, path := outcomeOf(all, strings.HasPrefix(name, "example-")), filepath.Join("testdata", name+".out.yaml")
			if *update {
				must(0, os.WriteFile(path, []byte(got), 0o644))
			}
			if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", path, diff)
			}
		})
	}
}

// outcomeOf stores the policies last and one by one, also those that admission refuses.
func outcomeOf(all []json.RawMessage, whole bool) string {
	var out strings.Builder
	isPolicy := func(raw json.RawMessage) bool { return strings.Contains(string(raw), `"kind":"AuthPolicy"`) }
	stored := lists.Without(all, isPolicy)
	p := pictureOf(stored)
	for _, raw := range lists.Where(all, isPolicy) {
		before, name := p, must(index.Decode[index.AuthPolicy](raw)).NamespacedName()
		stored = append(stored, raw)
		p = pictureOf(stored)
		a := p.AdmitPolicy(name, before.Cluster)
		if a.Refusal != nil {
			fmt.Fprintf(&out, "# %s is refused: %s\n", name, a.Refusal.Message)
		}
		for _, warning := range a.Warnings {
			fmt.Fprintf(&out, "# %s is warned: %s\n", name, warning)
		}
	}
	for _, e := range p.Exposures() {
		fmt.Fprintf(&out, "# %s on %s, by %s: %s\n", e.Host, e.Gateway.ID(), e.Route, describe(e))
	}
	for _, policy := range p.Sorted {
		status := policy.NextStatus(nil, time.Time{})
		fmt.Fprintf(&out, "# %s has the hosts %s, lists %s, and is %s and %s\n", policy.ID(), status.Hosts, policy.Config.Hosts,
			status.Conditions[0].Reason, status.Conditions[1].Reason)
	}
	for _, w := range p.Wanted() {
		out.WriteString("---")
		if whole {
			writeValue(&out, w.Manifest(), "\n")
		} else {
			out.WriteString("\n" + w.String() + ":")
			writeValue(&out, essence(w), "\n  ")
		}
		out.WriteString("\n")
	}
	return out.String()
}

func describe(e Exposure) string {
	text := [...]string{Open: "open", PartlyOpen: "partly open", Anonymous: "anonymous", Unknown: "unknown", Checked: "checked", Denied: "denied"}[e.Access()]
	if e.Judge != nil {
		text += " by " + e.Judge.ID()
	}
	if e.Denied && e.Access() != Denied {
		text += ", and partly denied"
	}
	return text
}

// essence returns a check's rules, and of another object only whose it is.
func essence(w *generated.Wanted) json.RawMessage {
	if w.Kind != generated.Check {
		return must(json.Marshal(strings.TrimPrefix(w.Owner.String(), "/")))
	}
	var object struct {
		Spec struct {
			Rules []struct {
				To []struct{ Operation json.RawMessage }
			}
		}
	}
	must(0, json.Unmarshal(w.Manifest(), &object))
	var operations []json.RawMessage
	for _, rule := range object.Spec.Rules {
		operations = append(operations, rule.To[0].Operation)
	}
	return must(json.Marshal(operations))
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
