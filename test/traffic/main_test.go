//go:build traffic

// Package traffic judges hostwarden by real requests, through Envoy behind istiod or Contour, and beside Authorino.
// `make traffic` runs it, and cases/README.md says how to write a case.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

var (
	site  *stack.Stack
	suite e2e.Suite
	// binary is the checkout's hostwarden.
	binary string
	// installed has the values of the checkout's hostwarden that runs, if one does.
	installed *[]string
	// buildReleases does so with the build tag "history".
	buildReleases = func(context.Context) error { return nil }
)

func TestMain(m *testing.M) {
	download := func(ctx context.Context) error {
		_, err := tools.Contour(ctx)
		return errors.Join(err, buildReleases(ctx))
	}
	os.Exit(stack.Isolated(download, func() int {
		var err error
		if binary, err = tools.Hostwarden(context.Background()); err == nil {
			site, err = stack.Start(context.Background())
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "FAIL: no stack:", err)
			return 1
		}
		defer site.Stop()
		suite.Cluster = site.Cluster
		issuer = startIssuer()
		defer issuer.Close()
		return m.Run()
	}))
}

// begin gives a test an empty cluster, a new Authorino, and hostwarden with some values beside its defaults.
func begin(t *testing.T, values ...string) {
	t.Helper()
	if installed == nil || !slices.Equal(*installed, values) {
		installed = nil
		e2e.Must(t, site.Install(t.Context(), cluster.Options{Binary: binary, Values: values}))
		installed = &values
	}
	clearAtEnd(t)
}

// beginWithout is begin with no hostwarden.
func beginWithout(t *testing.T) {
	t.Helper()
	installed = nil
	e2e.Must(t, site.Uninstall(t.Context()))
	clearAtEnd(t)
}

func clearAtEnd(t *testing.T) {
	t.Cleanup(func() {
		ctx := context.Background()
		if site.Hostwarden != nil {
			e2e.Must(t, startReplicas(ctx))
		}
		site.AuthorinoArgs = nil
		err := site.Clear(ctx)
		e2e.Must(t, site.RestartAuthorino(ctx))
		e2e.Must(t, err)
	})
}

// startReplicas starts those that a test has stopped.
func startReplicas(ctx context.Context) error {
	for _, replica := range site.Hostwarden.Replicas {
		if replica.Process == nil || replica.Exited() {
			if err := replica.Start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// report fails a test that has faults, unless known-to-fail.txt lists it. A listed test fails if it has none.
func report(t *testing.T, faults []string) {
	t.Helper()
	list, err := os.ReadFile("known-to-fail.txt")
	e2e.Must(t, err)
	listed := slices.Contains(strings.Split(string(list), "\n"), t.Name())
	switch text := strings.Join(faults, "\n"); {
	case listed && len(faults) == 0:
		t.Error("this passes now; take it out of known-to-fail.txt")
	case listed:
		t.Logf("known to fail:\n%s", text)
	case len(faults) > 0:
		t.Error("\n" + text)
	}
}
