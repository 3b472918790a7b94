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
	// A mutant can also fail to recover, which would end its run before its first duplicate.
	simRecover = flag.Bool("recover", true, "whether each schedule must also recover once the faults stop")
)

// defaultSeeds is lower under the race detector, which slows the coroutines tenfold and has no race to
// find among them. The test of the mutants runs all the seeds then, in a build without it.
func defaultSeeds() uint64 {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 300
	}
	return 3000
}

// TestSimulation runs the real protocol against a model API server. No key may ever have two holders
// that clash, and once the faults stop, the ledger must empty and a free host be taken.
func TestSimulation(t *testing.T) {
	var all simCounts
	for seed := *simFirst; seed < *simFirst+*simSeeds; seed++ {
		counts, err := simulate(seed, nil)
		all = simCounts{
			all.commits + counts.commits, all.handovers + counts.handovers, all.splitHosts + counts.splitHosts,
			all.restores + counts.restores, all.inherited + counts.inherited, all.warned + counts.warned,
		}
		if err != nil {
			var steps []string
			_, _ = simulate(seed, &steps)
			t.Fatalf("seed %d: %v\nRun it alone with -run 'TestSimulation$' -seed %[1]d -seeds 1. Its steps:\n%[3]s", seed, err,
				strings.Join(steps, "\n"))
		}
	}
	t.Logf("%d schedules had, among their faults, %+v", *simSeeds, all)
	if *simSeeds >= 300 && (all.commits < 2*int(*simSeeds) ||
		min(all.handovers, all.splitHosts, all.restores, all.inherited, all.warned) == 0) {
		t.Error("so little proves nothing")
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

// edit replaces text in a copy of a Go file. In it, BUG is true while its mutant runs.
type edit struct{ file, from, to string }

// mutants are the protocol with one of its safeguards taken out.
var mutants = map[string][]edit{
	"no floor": {{"writer.go", "case newer(version, next.Floors[c.kind()]):", "case !BUG && newer(version, next.Floors[c.kind()]):"}},
	"an unconditional write": {{"lease.go", "stored, err := p.leases.write(ctx, lease)", `if BUG {
			if latest, err := p.leases.read(ctx); err == nil && latest != nil { lease.ResourceVersion = latest.ResourceVersion }
		}
		stored, err := p.leases.write(ctx, lease)`}},
	"no second look at the cache": {{"writer.go", "stored, _ := p.judgeCached(r.want)",
		"stored, _ := p.judgeCached(r.want); if BUG { stored = hosts.Outcome{} }"}},
	"that look before pruning": {
		{"writer.go", "next := p.prune(current.ledger)", `for _, r := range batch {
				if BUG && r.hasClaim() && p.reachedFloors(current.ledger) { _, others := p.judgeCached(r.want); seenEarly[r.claim.ID] = len(others) == 0 }
			}
			defer func() { for _, r := range batch { if r != nil && r.hasClaim() { delete(seenEarly, r.claim.ID) } } }()
			next := p.prune(current.ledger)`},
		{"writer.go", "stored, _ := p.judgeCached(r.want)",
			"stored, _ := p.judgeCached(r.want); if BUG && seenEarly[r.claim.ID] { stored = hosts.Outcome{} }"},
	},
	"one claim per name": {{"claim.go", "return c.UID == other.UID &&",
		"return BUG && c.object().SameName(other.object()) || c.UID == other.UID &&"}},
	"no old version": {{"claim.go", "c.Hosts = slices.Compact(c.Hosts)",
		`c.Hosts = slices.Compact(c.Hosts); if BUG { c.OldVersion = "" }`}},
	"no live GET at expiry": {{"cleanup.go", "if live != nil && c.settledBy(", "if !BUG && live != nil && c.settledBy("}},
	"the floor from before pruning": {{"writer.go", "&& !p.reachedFloors(next) {",
		"&& !p.reachedFloors(map[bool]ledger{true: current.ledger, false: next}[BUG]) {"}},

	"one floor for all kinds": {{"protocol.go", "func (p *protocol) reachedFloors(l ledger) bool {",
		`func (p *protocol) reachedFloors(l ledger) bool {
		if BUG {
			floor := ""
			for _, kind := range p.kinds { if newer(l.Floors[kind], floor) { floor = l.Floors[kind] } }
			return slices.ContainsFunc(p.kinds, func(kind hosts.Kind) bool { return reached(p.cache.Version(kind), floor) })
		}`}},
	"a handover by one of several holders": {{rulesFile, "case allHandOver(rivals, want.Object):",
		"case allHandOver(rivals, want.Object) || BUG && HandsOver(rivals[0], want.Object):"}},
	"a claim without the inherited hosts": {{"claim.go", "\treturn c\n}",
		`if BUG && len(o.Hosts) == 0 { c.Hosts = []string{"none"} }; return c }`}},
	"a warned namespace that ignores claims": {{"writer.go", "case !p.rules.IsRival(want, pending, key):",
		"case BUG && want.Lenient, !p.rules.IsRival(want, pending, key):"}},
	"a name looked up without its kind": {{"cleanup.go", "p.lookup(ctx, c.object())",
		"p.lookup(ctx, map[bool]claim{true: {Namespace: c.Namespace, Name: c.Name}, false: c}[BUG].object())"}},
	"a claim of only some hosts": {{"claim.go", "c.Hosts = slices.Compact(c.Hosts)",
		"c.Hosts = slices.Compact(c.Hosts); if BUG && len(c.Hosts) > 1 { c.Hosts = c.Hosts[:1] }"}},
	"a third in a handover": {{"writer.go", "&& (res.partner == nil ||", "&& (BUG || res.partner == nil ||"}},
	"a cache from before a restore": {
		{"writer.go", "if epoch == 0 || epoch != p.cache.Epoch() {", "if !BUG && (epoch == 0 || epoch != p.cache.Epoch()) {"},
		{"writer.go", "if epoch != p.cache.Epoch() { //", "if !BUG && epoch != p.cache.Epoch() { //"},
	},
	"no list when the Lease goes back": {{"protocol.go", "p.cache.ReportRestore()", "if !BUG { p.cache.ReportRestore() }"}},
}

const rulesFile = "../../internal/hosts/rules.go"

// TestSimulationCatchesEveryMutant shows that the simulation can fail. The mutants exist only in a
// compiler overlay, so the shipped code has no switch for them.
func TestSimulationCatchesEveryMutant(t *testing.T) {
	dir := t.TempDir()
	const switches = `; import "os"; var mutant, seenEarly = os.Getenv("MUTANT"), map[string]bool{}`
	files := map[string]string{"mutant.go": "package reservations" + switches,
		filepath.Join(rulesFile, "../mutant.go"): "package hosts" + switches}
	for _, name := range slices.Sorted(maps.Keys(mutants)) {
		for _, e := range mutants[name] {
			if files[e.file] == "" {
				text, err := os.ReadFile(e.file)
				must(t, err)
				files[e.file] = string(text)
			}
			if n := strings.Count(files[e.file], e.from); n != 1 {
				t.Fatalf("%s: %q is in %s %d times; bring the mutant up to date", name, e.from, e.file, n)
			}
			files[e.file] = strings.Replace(files[e.file], e.from, strings.ReplaceAll(e.to, "BUG", fmt.Sprintf("(mutant == %q)", name)), 1)
		}
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, text := range files {
		overlay.Replace[file] = filepath.Join(dir, strings.ReplaceAll(file, "/", "_"))
		must(t, os.WriteFile(overlay.Replace[file], []byte(text), 0o600))
	}
	config, err := json.Marshal(overlay)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), config, 0o600))
	binary := filepath.Join(dir, "mutants.test")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", filepath.Join(dir, "overlay.json"), "-o",
		binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	run := func(name string) ([]byte, error) {
		cmd := exec.Command(binary, "-test.run=TestSimulation$")
		if name != "none" {
			cmd.Args = append(cmd.Args, "-recover=false", "-seeds=30000")
		}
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
