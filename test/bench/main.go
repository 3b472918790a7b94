// Command bench measures hostwarden on a real control plane, beside a webhook that allows
// everything. It needs Linux for /proc, and git history for the latest release. docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

type section struct {
	name string
	run  func(*bench) error
}

func main() {
	sections := []section{
		{"reviews", reviews}, {"creates", creates}, {"scale", alone(scale)}, {"overload", alone(overload)},
		{"release", againstRelease}, {"memory", alone(memory)}, {"grants", alone(amongGrants)}, {"host-limits", hostLimits},
		{"auth", alone(auth)}, {"auth-limits", authLimits}, {"secrets", secrets},
		{"teams", teams}, {"random-teams", randomTeams}, {"growth", growth}, {"shared-host", oneMorePolicy},
		{"gateway", atTheGateway},
	}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	rounds := flag.Int("rounds", 5, "how often to repeat each measurement; at least 3")
	match := flag.String("match", "", "run only the rows of teams and growth that have this text")
	seed := flag.Uint64("seed", 1, "the first seed of random-teams")
	shapes := flag.Int("shapes", 10, "how many seeds random-teams tries")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	if sections = slices.DeleteFunc(sections, func(s section) bool { return !slices.Contains(chosen, s.name) }); len(sections) != len(chosen) || *rounds < 3 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	b := &bench{shared: &shared{ctx: ctx, rounds: *rounds, match: *match, seed: *seed, shapes: *shapes}}
	err := b.run(sections)
	cancel()
	stop()
	fmt.Printf("\n| Measure | Measured | Target | Met |\n|---|---|---|---|\n%s", strings.Join(b.rows, ""))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(sections []section) (err error) {
	progress("Building")
	b.hostwarden = tools.Path("bin", "hostwarden-static")
	if path := os.Getenv("HOSTWARDEN_BINARY"); path != "" {
		b.hostwarden = path
	} else if err := tools.BuildRelease(b.ctx, tools.ThisPlatform(), "bench", b.hostwarden); err != nil {
		return err
	}
	if b.floor, err = tools.Build(b.ctx, "./test/bench/floor", "floor"); err != nil {
		return err
	}
	for _, s := range sections {
		progress("Section %s", s.name)
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// alone gives a section one control plane.
func alone(run func(*bench) error) func(*bench) error {
	return func(b *bench) error { return b.onNewCluster(run) }
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// report adds a row to the table. A missed target is a finding, and no failure of the command.
func (b *bench) report(measure, target string, met bool, format string, args ...any) {
	verdict := map[bool]string{true: "yes", false: "**no**"}[met]
	b.rows = append(b.rows, fmt.Sprintf("| %s | %s | %s | %s |\n", measure, fmt.Sprintf(format, args...), target, verdict))
}

// inform adds a row that has no target.
func (b *bench) inform(measure, format string, args ...any) {
	b.rows = append(b.rows, fmt.Sprintf("| %s | %s | | |\n", measure, fmt.Sprintf(format, args...)))
}

// samples are the results of the rounds of one measurement.
type samples []float64

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over pairs the rounds, which ran next to each other and so share whatever else the machine was doing.
func (s samples) over(floor samples) samples {
	ratios := make(samples, len(s))
	for i := range s {
		ratios[i] = s[i] / floor[i]
	}
	return ratios
}

func (s samples) String() string {
	return fmt.Sprintf("%.2f (%.2f to %.2f)", s.median(), slices.Min(s), slices.Max(s))
}
