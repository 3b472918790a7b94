package reservations

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

var (
	simSeeds = flag.Uint64("seeds", defaultSeeds(), "how many schedules TestSimulation runs")
	simFirst = flag.Uint64("seed", 0, "the first of them")
)

// defaultSeeds is lower under the race detector, which slows the coroutines tenfold and has no race to
// find among them. The test of the mutants runs all the seeds then, in a build without it.
func defaultSeeds() uint64 {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 300
	}
	return 3000
}

// TestSimulation runs the real protocol against a model API server. No key may ever have two holders,
// and once the faults stop, the ledger must empty and a free host be taken.
func TestSimulation(t *testing.T) {
	stored := 0
	for seed := *simFirst; seed < *simFirst+*simSeeds; seed++ {
		commits, err := simulate(seed, nil)
		if stored += commits; err != nil {
			var steps []string
			_, _ = simulate(seed, &steps)
			t.Fatalf("seed %d: %v\nRun it alone with -run 'TestSimulation$' -seed %[1]d -seeds 1. Its steps:\n%[3]s", seed, err, strings.Join(steps, "\n"))
		}
	}
	t.Logf("%d schedules stored %d writes among their faults", *simSeeds, stored)
	if *simSeeds >= 100 && stored < 2*int(*simSeeds) {
		t.Error("so few writes prove nothing")
	}
}

func TestASeedRepeatsItsSteps(t *testing.T) {
	for seed := range uint64(20) {
		var first, second []string
		_, _ = simulate(seed, &first)
		_, _ = simulate(seed, &second)
		if !slices.Equal(first, second) || len(first) == 0 {
			t.Fatalf("seed %d took %d steps, and then %d others", seed, len(first), len(second))
		}
	}
}

// edit replaces text in a copy of a source file. In it, BUG is true while its mutant runs.
type edit struct{ file, from, to string }

// mutants are the protocol with one of its safeguards taken out.
var mutants = map[string][]edit{
	"no floor": {{"writer.go", "} else if newer(version, next.Floor) {", "} else if !BUG && newer(version, next.Floor) {"}},
	"an unconditional write": {{"writer.go", "stored, err := p.leases.write(ctx, lease)", `if BUG {
			if latest, err := p.leases.read(ctx); err == nil && latest != nil { lease.ResourceVersion = latest.ResourceVersion }
		}
		stored, err := p.leases.write(ctx, lease)`}},
	"no second look at the index": {{"writer.go", "if len(p.holders(proxy)) > 0 {", "if !BUG && len(p.holders(proxy)) > 0 {"}},
	"that look before the sweep": {
		{"writer.go", "next := p.sweep(current.ledger)", `for _, a := range batch {
				if BUG && a.wantsKey() && reached(p.cache.Version(), current.ledger.Floor) { seenEarly[a.claim.ID] = len(p.holders(a.claim.proxy())) == 0 }
			}
			defer func() { for _, a := range batch { if a != nil && a.wantsKey() { delete(seenEarly, a.claim.ID) } } }()
			next := p.sweep(current.ledger)`},
		{"writer.go", "len(p.holders(proxy)) > 0 {", "!seenEarly[c.ID] && len(p.holders(proxy)) > 0 {"},
	},
	"one claim per name":    {{"ledger.go", "return c.UID == other.UID &&", "return BUG && c.Name == other.Name || c.UID == other.UID &&"}},
	"no old version":        {{"protocol.go", "c := p.newClaim(want)", `c := p.newClaim(want); if BUG { c.OldVersion = "" }`}},
	"no live GET at expiry": {{"tidy.go", "if live != nil && c.settledBy(", "if !BUG && live != nil && c.settledBy("}},
	"the floor from before the sweep": {{"writer.go", "if !reached(p.cache.Version(), next.Floor) &&",
		"if !reached(p.cache.Version(), map[bool]string{true: current.ledger.Floor, false: next.Floor}[BUG]) &&"}},
}

// TestSimulationCatchesEveryMutant shows that the simulation can fail. The mutants exist only in a
// compiler overlay, so the shipped code has no switch for them.
func TestSimulationCatchesEveryMutant(t *testing.T) {
	dir := t.TempDir()
	sources := map[string]string{"mutant.go": `package reservations
		import "os"
		var mutant, seenEarly = os.Getenv("MUTANT"), map[string]bool{}`}
	for _, name := range slices.Sorted(maps.Keys(mutants)) {
		for _, e := range mutants[name] {
			if sources[e.file] == "" {
				text, err := os.ReadFile(e.file)
				must(t, err)
				sources[e.file] = string(text)
			}
			if n := strings.Count(sources[e.file], e.from); n != 1 {
				t.Fatalf("%s: %q is in %s %d times; bring the mutant up to date", name, e.from, e.file, n)
			}
			sources[e.file] = strings.Replace(sources[e.file], e.from, strings.ReplaceAll(e.to, "BUG", fmt.Sprintf("(mutant == %q)", name)), 1)
		}
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, text := range sources {
		overlay.Replace[file] = filepath.Join(dir, file)
		must(t, os.WriteFile(overlay.Replace[file], []byte(text), 0o600))
	}
	config, err := json.Marshal(overlay)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), config, 0o600))
	binary := filepath.Join(dir, "mutants.test")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	run := func(name string) ([]byte, error) {
		cmd := exec.Command(binary, "-test.run=TestSimulation$")
		cmd.Env = append(os.Environ(), "MUTANT="+name)
		return cmd.CombinedOutput()
	}
	if out, err := run("none"); err != nil {
		t.Fatalf("the simulation fails with no mutant running:\n%s", out)
	}
	for _, name := range slices.Sorted(maps.Keys(mutants)) {
		out, _ := run(name)
		if caught := regexp.MustCompile(`seed \d+: two holders`).Find(out); caught != nil {
			t.Logf("%s: %s", name, caught)
		} else {
			t.Errorf("%s gave no duplicate: %.300s", name, out)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
