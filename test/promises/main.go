// Command promises fails when the checkout has lost or changed anything that the latest release offered:
// a flag, a chart value, a field of a CRD, a metric or a field of the JSON output.
//
// Each of these is listed as facts, one a line. The facts of the release are kept in released/, so the
// check needs no history, and each must still be a fact of the checkout unless withdrawn.txt has it.
// With -write it lists the release again, which does need history.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// tree is a version of the project.
type tree struct{ dir, binary string }

// facts are statements that a later version must not make false. The first two words name the subject.
type facts = sets.Set[string]

// listing is one kind of promise.
type listing struct {
	name string
	// list gets the facts of the release, which are empty while those are being written.
	list func(ctx context.Context, t tree, released facts) (facts, error)
}

var listings = []listing{
	{"flags", listFlags}, {"values", listValues}, {"crds", listCRDs}, {"metrics", listMetrics}, {"json", listJSON},
}

func (l listing) path() string { return tools.Path("test", "promises", "released", l.name+".txt") }

func main() {
	write := flag.Bool("write", false, "list the release again, in place of checking the checkout")
	flag.Parse()
	run := check
	if *write {
		run = rewrite
	}
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func rewrite(ctx context.Context) error {
	release, err := tools.LatestRelease().Build(ctx)
	if err != nil {
		return err
	}
	for _, l := range listings {
		found, err := l.list(ctx, tree{release.Dir, release.Binary}, facts{})
		if err != nil {
			return fmt.Errorf("listing %s: %w", l.name, err)
		}
		header := "# What release " + tools.LatestRelease().Version + " promises. Written by `make promises`. Do not edit.\n"
		if err := os.WriteFile(l.path(), []byte(header+strings.Join(sets.List(found), "\n")+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func check(ctx context.Context) error {
	checkout := tree{tools.Root(), tools.Path("bin", "hostwarden-static")}
	if err := tools.BuildRelease(ctx, tools.ThisPlatform(), "lint", checkout.binary); err != nil {
		return err
	}
	withdrawn, err := readFacts(tools.Path("test", "promises", "withdrawn.txt"))
	if err != nil {
		return err
	}
	var problems error
	total, lost := 0, facts{}
	for _, l := range listings {
		released, err := readFacts(l.path())
		if err != nil {
			return err
		}
		current, err := l.list(ctx, checkout, released)
		if err != nil {
			return fmt.Errorf("listing %s: %w", l.name, err)
		}
		promised := released.Difference(withdrawn)
		problems = errors.Join(problems, broken(l.name, promised, current))
		total += len(promised)
		lost = lost.Union(released.Difference(current))
	}
	for _, fact := range sets.List(withdrawn.Difference(lost)) {
		problems = errors.Join(problems,
			fmt.Errorf("remove this from test/promises/withdrawn.txt, since it holds or was not released: %s", fact))
	}
	if problems == nil {
		fmt.Printf("%d facts of release %s hold, and %d are withdrawn\n", total, tools.LatestRelease().Version, len(withdrawn))
	}
	return problems
}

func readFacts(path string) (facts, error) {
	text, err := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return sets.New(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") })...), err
}

// broken describes the released facts that no longer hold, each beside what is new about its subject.
func broken(name string, released, current facts) error {
	var out strings.Builder
	added := sets.List(current.Difference(released))
	for _, lost := range sets.List(released.Difference(current)) {
		fmt.Fprintf(&out, "\n  released: %s", lost)
		for _, fact := range added {
			if subject(fact) == subject(lost) {
				fmt.Fprintf(&out, "\n       now: %s", fact)
			}
		}
	}
	if out.Len() == 0 {
		return nil
	}
	const wayOut = "keep the old and add the new beside it, or see test/promises/withdrawn.txt"
	return fmt.Errorf("the checkout breaks promises in test/promises/released/%s.txt; %s:%s", name, wayOut, &out)
}

func subject(fact string) string {
	words := strings.Fields(fact)
	return strings.Join(words[:min(2, len(words))], " ")
}
