package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestCommandLine(t *testing.T) {
	type test struct {
		args           string
		code           int
		stdout, stderr string
	}
	tests := []test{
		{"", 2, "", "Usage: hostwarden COMMAND"},
		{"--help", 0, "Usage: hostwarden COMMAND", ""},
		{"help serve", 0, "--ingress-classes classes", ""},
		{"version", 0, "hostwarden devel go1.", ""},
		{"serf", 2, "", `unknown command "serf"`},
		{"serf hosts", 2, "", `unknown command "serf"`},
		{"--nope hosts", 2, "", "not defined: --nope; see hostwarden hosts --help"},
		{"serve now", 2, "", `unexpected argument "now"`},
		{"serve --nope", 2, "", "not defined: --nope; see hostwarden serve --help"},
		{"serve --listen", 2, "", "needs an argument: --listen"},
		{"serve --reservation-ttl=60", 2, "", `invalid value "60" for flag --reservation-ttl`},
		{"serve --allow-catch-all-host=maybe", 2, "", "--allow-catch-all-host"},
	}
	for _, c := range commands() {
		tests = append(tests, test{c.name + " --help", 0, "Example:\n  ", ""})
	}
	for _, test := range tests {
		var stdout, stderr strings.Builder
		code := Run(t.Context(), strings.Fields(test.args), Streams{Out: &stdout, Err: &stderr})
		holds := func(got *strings.Builder, want string) bool {
			return strings.Contains(got.String(), want) && (want != "" || got.Len() == 0)
		}
		if code != test.code || !holds(&stdout, test.stdout) || !holds(&stderr, test.stderr) {
			t.Errorf("%q: exit %d\nstdout: %s\nstderr: %s", test.args, code, &stdout, &stderr)
		}
	}
}

func TestHelpHasACommandsOwnFlagsFirst(t *testing.T) {
	var out strings.Builder
	Run(t.Context(), []string{"diff", "--help"}, Streams{Out: &out})
	if !regexp.MustCompile(`(?s)Flags:\n  --base.*Flags for a cluster:.*--kubeconfig.*The server's settings.*--ingress-classes`).MatchString(out.String()) {
		t.Error(out.String())
	}
}
