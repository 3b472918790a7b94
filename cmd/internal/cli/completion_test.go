package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestBashCompletion(t *testing.T) {
	var script strings.Builder
	if code := Run(t.Context(), []string{"completion", "bash"}, Streams{Out: &script}); code != 0 {
		t.Fatalf("exit %d", code)
	}
	for words, want := range map[string]string{
		"c":                    "check config completion",
		"help au":              "audit",
		"check a.yaml --str":   "--strict",
		"check -o ''":          "text json github sarif yaml",
		"audit --output = s":   "sarif",
		"explain re":           "request repo",
		"explain host ''":      "",
		"check manifests/":     "",
		"serve --source-names": "--source-namespaces",
	} {
		cmd := exec.CommandContext(t.Context(), "bash", "-s")
		cmd.Stdin = strings.NewReader(script.String() + "COMP_WORDS=(hostwarden " + words + `); COMP_CWORD=$((${#COMP_WORDS[@]}-1)); _hostwarden; echo "${COMPREPLY[*]}"`)
		if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("%s: got %q and error %v, want %q", words, out, err, want)
		}
	}
}
