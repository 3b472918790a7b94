package offline

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

var (
	suite  e2e.Suite
	update = flag.Bool("update", false, "write the golden files anew")
	build  = sync.OnceValues(func() (string, error) { return tools.Hostwarden(context.Background()) })
)

func allCRDs() []cluster.CRD { return append(cluster.NeighbourCRDs(), cluster.AuthPolicies) }

func TestMain(m *testing.M) { os.Exit(suite.Main(m, append(allCRDs(), cluster.EnvoyFilters)...)) }

const classes = "--ingress-classes=public,internal"

type outcome struct {
	stdout, stderr string
	code           int
}

// hostwarden runs the binary in testdata, with the suite's ingress classes.
func hostwarden(t *testing.T, kubeconfig, stdin string, args ...string) outcome {
	t.Helper()
	return bare(t, kubeconfig, stdin, append(args, classes)...)
}

// bare is hostwarden with no flag added.
func bare(t *testing.T, kubeconfig, stdin string, args ...string) outcome {
	t.Helper()
	binary, err := build()
	e2e.Must(t, err)
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = "testdata", strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		e2e.Must(t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	// settings grow with every new flag.
	settings = regexp.MustCompile(`"values": \{[^}]*\}`)
)

// golden runs the commands in a transcript, and compares all that they print with the rest of it.
func golden(t *testing.T, name, kubeconfig string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name+".txt")
	want, err := os.ReadFile(path)
	e2e.Must(t, err)
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		command, ok := strings.CutPrefix(line, "$ hostwarden ")
		if !ok {
			continue
		}
		out := hostwarden(t, kubeconfig, "", strings.Fields(command)...)
		if strings.Contains(out.stdout+out.stderr, "hunter2") {
			t.Errorf("%sprinted a credential", line)
		}
		got.WriteString(line)
		for problem := range strings.Lines(out.stderr) {
			got.WriteString("stderr: " + problem)
		}
		fmt.Fprintf(&got, "%sexit %d\n\n", settings.ReplaceAllString(timestamp.ReplaceAllString(out.stdout, "TIME"), `"values": SETTINGS`), out.code)
	}
	if *update {
		e2e.Must(t, os.WriteFile(path, []byte(got.String()), 0o600))
	} else if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("%s differs; if that is meant, run the test with -update:\n%s", path, diff)
	}
}

func TestFromFiles(t *testing.T) {
	for _, name := range []string{"check", "check-json", "explain", "explain-json", "hosts", "diff"} {
		t.Run(name, func(t *testing.T) { golden(t, name, "") })
	}
}
