package snapshot

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestAStandInIsAsValidAsItsIssuers(t *testing.T) {
	for name, c := range map[string]struct {
		count int
		jwt   string
		valid bool
	}{
		"six issuers":                   {6, `{"issuerUrl":"https://hunter2.test"}`, true},
		"seven issuers":                 {7, `{"issuerUrl":"https://hunter2.test"}`, false},
		"seven with short timeouts":     {7, `{"issuerUrl":"https://hunter2.test","timeout":1000}`, true},
		"two with long timeouts":        {2, `{"issuerUrl":"https://hunter2.test","timeout":20000}`, false},
		"seven that wait for no issuer": {7, `{"jwksUrl":"https://hunter2.test"}`, true},
		"a timeout that is no number":   {1, `{"issuerUrl":"https://hunter2.test","timeout":"hunter2"}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			var methods []string
			for i := range c.count {
				methods = append(methods, fmt.Sprintf(`"m%d":{"jwt":%s}`, i, c.jwt))
			}
			scheme := []byte(`{"authentication":{` + strings.Join(methods, ",") + `}}`)
			var cut struct{ Spec index.AuthPolicySpec }
			policy := `{"apiVersion": "hostwarden.io/v1alpha1", "kind": "AuthPolicy", "metadata": {"name": "p"}, "spec": {"authScheme": %s}}`
			if err := json.Unmarshal([]byte(taken(t, fmt.Sprintf(policy, scheme))[1]), &cut); err != nil {
				t.Fatal(err)
			}
			standIn := cut.Spec.AuthScheme
			for _, scheme := range [][]byte{scheme, standIn} {
				target := index.TargetRef{Group: index.GatewayGroup, Kind: index.RouteKind, Name: "r"}
				problem := spec.Validate(&index.AuthPolicy{Spec: index.AuthPolicySpec{TargetRef: target, AuthScheme: scheme}}, spec.Options{})
				if (problem == nil) != c.valid {
					t.Errorf("%s has the problem %v, want valid: %t", scheme, problem, c.valid)
				}
			}
			if strings.Contains(string(standIn), "hunter2") {
				t.Errorf("the stand-in is %s", standIn)
			}
		})
	}
}

// taken returns the snapshot of a cluster that has some documents.
func taken(t *testing.T, documents ...string) []string {
	t.Helper()
	e := offlinetest.Files(t, documents...).Load(t.Context())
	e.Live = e.Files.Objects
	out := Run(e, nil)
	if out.Errors != nil {
		t.Fatal(out.Errors)
	}
	return lists.Map(out.Objects, func(obj json.RawMessage) string { return string(obj) })
}

func estate(t *testing.T) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/estate.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(data), "\n--- ")[1:]
}

// plant puts before every string of a value a marker that names its path.
func plant(value any, path string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, part := range value {
			value[name] = plant(part, path+"."+name)
		}
		value["fieldOfALaterVersion"] = "@@" + path + ".fieldOfALaterVersion@@"
	case []any:
		for i, item := range value {
			value[i] = plant(item, path)
		}
	case string:
		return "@@" + path + "@@" + value
	}
	return value
}

// Every string of every object gets a marker. The golden file lists the fields from which one gets out.
func TestOnlyListedFieldsGetOut(t *testing.T) {
	var marked []string
	kinds := sets.New[offline.Kind]()
	for _, o := range offlinetest.Files(t, estate(t)...).Load(t.Context()).Files.Objects {
		var whole map[string]any
		if err := json.Unmarshal(o.JSON, &whole); err != nil {
			t.Fatal(err)
		}
		meta := whole["metadata"].(map[string]any)
		for _, name := range []string{"labels", "annotations"} {
			values, _ := meta[name].(map[string]any)
			meta[name] = map[string]any{}
			maps.Copy(meta[name].(map[string]any), values)
			plant(meta[name], string(o.Kind)+" "+name)
		}
		for _, name := range []string{"spec", "status"} {
			whole[name] = plant(whole[name], string(o.Kind)+" "+name)
		}
		marked = append(marked, string(offline.Encode(whole)))
		kinds.Insert(o.Kind)
	}
	if missing := sets.KeySet(safe).Difference(kinds); len(missing) > 0 {
		t.Errorf("testdata/estate.yaml has no %v", sets.List(missing))
	}
	var got []string
	for _, marker := range regexp.MustCompile(`@@(.*?)@@`).FindAllStringSubmatch(strings.Join(taken(t, marked...), "\n"), -1) {
		got = append(got, marker[1]+"\n")
	}
	want, err := os.ReadFile("testdata/published.txt")
	if diff := cmp.Diff(string(want), strings.Join(lists.Set(got), "")); diff != "" || err != nil {
		t.Errorf("error %v; add a field to testdata/published.txt only if it can hold no secret:\n%s", err, diff)
	}
}

func TestASnapshotHasTheRowsOfItsCluster(t *testing.T) {
	rows := func(documents []string) []string {
		src := offlinetest.Over(t, offlinetest.Files(t), documents...)
		return lists.Map(inventory.Run(src.Load(t.Context()), inventory.Filter{}).Hosts, func(row report.Exposure) string {
			return fmt.Sprint(row.Host, " ", row.Via(), " ", row.Object, " ", row.Judges(), " ", row.Public != "", row.Redirects, row.Problems)
		})
	}
	snapshot := taken(t, estate(t)...)
	if diff := cmp.Diff(rows(estate(t)), rows(snapshot)); diff != "" || len(rows(snapshot)) < 10 {
		t.Errorf("(-cluster +snapshot):\n%s", diff)
	}
	if text := strings.Join(snapshot, "\n"); strings.Contains(text, "hunter2") {
		t.Errorf("a secret got out: %s", text)
	}
}
