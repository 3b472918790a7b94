//go:build traffic

package traffic

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

var (
	worlds    = flag.Int("worlds", 300, "how many generated worlds to try")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first")
)

// slots is how many worlds run at once. They share the waits for the programs to settle.
const slots = 15

// trial is a world on the stack.
type trial struct {
	*world
	objects []*unstructured.Unstructured
	probes  []probe
	// unguarded has, for each probe, the route that serves it while there is no policy.
	unguarded []*route
	refusals  []string
	faults    []string
	counts    map[string]int
}

func TestWorlds(t *testing.T) {
	begin(t)
	var faults []string
	counts := map[string]int{}
	for first, end := *firstSeed, *firstSeed+*worlds; first < end; first += slots {
		var trials []*trial
		for slot := range min(slots, end-first) {
			trials = append(trials, &trial{world: newWorld(first+slot, slot)})
		}
		faults = append(faults, runTrials(t, trials)...)
		for _, tr := range trials {
			for name, count := range tr.counts {
				counts[name] += count
			}
			if len(tr.faults) > 0 {
				counts["worlds with a fault"]++
				faults = append(faults, tr.describe(t))
			}
		}
		e2e.Must(t, site.Clear(t.Context()))
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%7d %s", counts[name], name)
	}
	for _, name := range []string{withKey, withoutKey, oddWithKey, refused} {
		if *worlds >= slots && counts[name] == 0 {
			faults = append(faults, "the worlds show nothing: there are no "+name)
		}
	}
	report(t, faults)
}

// What the worlds must have some of, to show anything.
const (
	withKey    = "requests that reached a route only with a key"
	oddWithKey = "odd requests that did so"
	withoutKey = "requests that reached a route with no key"
	refused    = "requests that were refused"
)

// runTrials first learns from Envoy which route serves each request, and then adds the policies. It returns the faults that
// are no one world's.
func runTrials(t *testing.T, trials []*trial) []string {
	ctx := t.Context()
	each := func(do func(*trial) error) {
		errs := make([]error, len(trials))
		cluster.Parallel(4, len(trials), func(i int) {
			if err := do(trials[i]); err != nil {
				errs[i] = fmt.Errorf("seed %d: %w", trials[i].seed, err)
			}
		})
		e2e.Must(t, errors.Join(errs...))
	}
	each(func(tr *trial) error { return tr.write(ctx, tr.manifests()) })
	e2e.Must(t, site.Settle(ctx))
	each(func(tr *trial) error {
		tr.probes = tr.world.probes()
		for _, p := range tr.probes {
			tr.unguarded = append(tr.unguarded, tr.servedBy(site.Send(p.Request)))
		}
		return tr.write(ctx, tr.policyManifests())
	})
	var shared []string
	lasting(t, func() (faults []string) {
		each(func(tr *trial) error {
			if tr.counts != nil && len(tr.faults) == 0 {
				return nil
			}
			return tr.judge(ctx)
		})
		if site.AuthorinoExited() {
			shared = append(shared, fmt.Sprintf("a request of seeds %d and on has made Authorino exit", trials[0].seed))
			e2e.Must(t, site.RestartAuthorino(ctx))
		}
		for _, tr := range trials {
			faults = append(faults, tr.faults...)
		}
		return faults
	})
	return append(slices.Compact(shared), lines(site.Validate(ctx))...)
}

// write applies manifests. A world has only what admission should allow, so a refusal is a fault.
func (tr *trial) write(ctx context.Context, manifests string) error {
	objects, err := cluster.Parse(manifests)
	if err = errors.Join(err, site.Provide(ctx, objects)); err != nil {
		return err
	}
	for _, obj := range objects {
		if err := site.Write(ctx, obj); err != nil {
			tr.refusals = append(tr.refusals, fmt.Sprintf("%s is refused: %v", stack.ID(obj), err))
		} else {
			tr.objects = append(tr.objects, obj)
		}
	}
	return nil
}

// judge sends each probe with no key and, unless that gets through, with each policy's.
func (tr *trial) judge(ctx context.Context) error {
	tr.faults, tr.counts = slices.Clone(tr.refusals), map[string]int{"worlds": 1, "policies": len(tr.policies())}
	if tr.refusals != nil {
		return nil
	}
	for _, g := range tr.gateways {
		if rejected := site.Rejected(g.namespace + "/" + g.name); rejected != "" {
			tr.faults = append(tr.faults, "Envoy says: "+rejected)
		}
	}
	// The commands read a file here, since the cluster holds other worlds too. The cases run them on the cluster.
	file := filepath.Join(site.Dir, fmt.Sprintf("world%d.yaml", tr.slot))
	if err := os.WriteFile(file, []byte(tr.manifests()+tr.policyManifests()), 0o600); err != nil {
		return err
	}
	cli := commands{source: []string{"-f", file}, objects: tr.objects}
	for i, p := range tr.probes {
		answer := tr.send(p, tr.unguarded[i])
		if tr.unguarded[i] != nil || answer.Backend != "" {
			tr.faults = append(tr.faults, cli.compare(ctx, p.Request, answer)...)
		}
		if tr.servedBy(answer) != nil {
			continue
		}
		for _, policy := range tr.policies() {
			if p.Key = policy.name; !policy.anonymous {
				tr.send(p, tr.unguarded[i])
			}
		}
	}
	tr.counts["runs of explain"] = len(cli.explained)
	return nil
}

var origin = regexp.MustCompile(`^https?://[^/]*`)

// send holds the answer to one request against the oracle.
func (tr *trial) send(p probe, unguarded *route) stack.Answer {
	answer := site.Send(p.Request)
	served := tr.servedBy(answer)
	// The rules go by the path as Istio has normalised it, which is the one that a backend sees.
	seen := p
	seen.Host, seen.Target = cmp.Or(answer.Host, routedHost(p.Request)), answer.Path+origin.ReplaceAllString(answer.Location, "")
	switch {
	case served != nil && !tr.allows(served, seen):
		tr.faults = append(tr.faults, fmt.Sprintf("OPEN: %s => %s", p, answer))
	case served != unguarded && unguarded != nil && isPlain(p.Request) && tr.owes(unguarded, p):
		tr.faults = append(tr.faults, fmt.Sprintf("SHUT: %s => %s, want %s", p, answer, unguarded.id()))
	}
	tr.counts["requests"]++
	switch {
	case isRefusal(answer):
		tr.counts[refused]++
	case served != nil && p.Key == "":
		tr.counts[withoutKey]++
	case served != nil:
		if tr.counts[withKey]++; !isPlain(p.Request) {
			tr.counts[oddWithKey]++
		}
	}
	return answer
}

// describe returns the first faults of a world, and saves it as a case from which to cut a small one.
func (tr *trial) describe(t *testing.T) string {
	file := tools.Path("bin", fmt.Sprintf("world-%d.yaml", tr.seed))
	text := tr.manifests() + "# STEP\n" + tr.policyManifests() + "#\n#   " + strings.Join(tr.faults, "\n#   ") + "\n"
	e2e.Must(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)))
	return fmt.Sprintf("seed %d has %d faults; see %s, or run -run TestWorlds -first-seed %[1]d -worlds 1\n  %[4]s",
		tr.seed, len(tr.faults), file, strings.Join(tr.faults[:min(len(tr.faults), 2)], "\n  "))
}
