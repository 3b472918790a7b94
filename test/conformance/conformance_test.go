package conformance

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"istio.io/istio/pkg/config/schema/gatewayapi"
	"istio.io/istio/pkg/log"
)

var (
	seeds     = flag.Int("seeds", 100, "how many random worlds to try")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first")
	shrink    = flag.Bool("shrink", true, "take out of a failing random world all that the fault does not need")
)

func TestMain(m *testing.M) {
	for _, scope := range log.Scopes() {
		scope.SetOutputLevel(log.NoneLevel)
	}
	// The CRDs of Istio's fake cluster name no version, so it would ignore the newer kinds of route.
	clear(gatewayapi.MinimumCRDVersions)
	os.Exit(m.Run())
}

// run tries a world in a subtest, at whose end Istio's server stops.
func run(t *testing.T, w world, m mode) *trial {
	tr := &trial{}
	t.Run("istio", func(t *testing.T) {
		tr = try(t, w, m)
		tr.checkExplain(t)
	})
	return tr
}

// expectation is a comment in a hand-written world: "# MODES: GATEWAY PORT HOST PATH is OUTCOME". It
// keeps a world from passing because its policies were refused, or its routes serve nothing.
var expectation = regexp.MustCompile(`(?m)^# ([a-z,]+): (\S+) (\d+) (\S+) (\S+) is (.+)$`)

// readWorld returns a hand-written world in which every scheme needs a credential.
func readWorld(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	must(t, err)
	return strings.ReplaceAll(string(text), anonymous, apiKey)
}

func TestWrittenWorlds(t *testing.T) {
	files, err := filepath.Glob("testdata/*.yaml")
	must(t, err)
	for _, file := range files {
		text := readWorld(t, file)
		for _, m := range modes {
			t.Run(m.name+"/"+strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
				tr := run(t, parseWorld(t, text), m)
				for _, kind := range slices.Sorted(maps.Keys(tr.faults)) {
					t.Errorf("%s: %s", kind, tr.faults[kind])
				}
				tr.expectAll(t, text)
				if t.Failed() {
					t.Logf("refused: %v", tr.refused)
				}
			})
		}
	}
}

// expectAll holds the default mode to what is expected with the example too, since the two filters do the same.
func (tr *trial) expectAll(t *testing.T, text string) {
	applies := func(name string) bool {
		return name == "all" || name == tr.name || name == exampleMode.name && tr.name == defaultMode.name
	}
	for _, want := range expectation.FindAllStringSubmatch(text, -1) {
		if slices.ContainsFunc(strings.Split(want[1], ","), applies) {
			tr.expect(t, want[2], want[3], want[4], want[5], want[6])
		}
	}
}

func (tr *trial) expect(t *testing.T, gatewayName, port, host, path, want string) {
	r := request{method: "GET", host: host, path: path}
	_, err := fmt.Sscan(port, &r.port)
	must(t, err)
	r.sni, _, _ = strings.Cut(strings.ToLower(host), ":")
	got := "not served"
	for _, g := range tr.gateways {
		if s := g.server(r.port, r.sni); g.name() == gatewayName && s != nil {
			if p := s.pass(r); routeOf(p.route) != "" {
				got = tr.outcome(p)
			}
		}
	}
	if !slices.Contains(strings.Split(want, " or "), got) {
		t.Errorf("%s: %s is %s, want %s", gatewayName, r, got, want)
	}
}

func TestRandomWorlds(t *testing.T) {
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			total, shown := map[string]int{}, map[string]bool{}
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				w := parseWorld(t, randomWorld(uint64(seed)))
				tr := run(t, w, m)
				for name, count := range tr.counts {
					total[name] += count
				}
				total["policies accepted"] += len(tr.stored.ofKind("AuthPolicy"))
				total["policies refused"] += len(tr.refused)
				total["objects validated"] += len(tr.istio)
				for _, kind := range slices.Sorted(maps.Keys(tr.faults)) {
					t.Errorf("seed %d: %s: %s", seed, kind, tr.faults[kind])
					if *shrink && !shown[kind] {
						shown[kind] = true
						small, fault := smallest(t, tr, kind)
						t.Logf("the smallest such world: %s\n%s", fault, small)
					}
				}
			}
			t.Logf("%d worlds: %v", *seeds, total)
			exercised := []string{"judged", "judged anonymously", open, "strayed", "TCP and passthrough chains", "explained", "rows compared"}
			if m.filter {
				exercised = append(exercised, "routes with a key")
			}
			for _, name := range exercised {
				if *seeds >= 30 && total[name] == 0 {
					t.Errorf("the worlds do not exercise hostwarden: the count %q is 0", name)
				}
			}
		})
	}
}

// smallest takes out one object after the other, as long as a fault of the kind stays.
func smallest(t *testing.T, tr *trial, kind string) (world, string) {
	w, fault := tr.stored, tr.faults[kind]
	for i := len(w) - 1; i >= 0; i-- {
		if w[i].Kind == "Namespace" {
			continue
		}
		smaller := slices.Delete(slices.Clone(w), i, i+1)
		if still := run(t, smaller, tr.mode).faults[kind]; still != "" {
			w, fault = smaller, still
		}
	}
	return w, fault
}
