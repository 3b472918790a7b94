package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// ShellBlock finds a block of commands in a page of the manual.
var ShellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// Blocks returns the blocks of shell commands in a section of a page, whatever its level.
func Blocks(t *testing.T, page, heading string) []string {
	t.Helper()
	return blocks(t, ShellBlock, page, heading)
}

// Manifests returns the YAML of a section, but for what is indented into a list.
func Manifests(t *testing.T, page, heading string) string {
	t.Helper()
	return strings.Join(blocks(t, regexp.MustCompile("(?s)\n```yaml\n(.*?)```"), page, heading), "---\n")
}

func blocks(t *testing.T, form *regexp.Regexp, page, heading string) (found []string) {
	t.Helper()
	whole, err := os.ReadFile(tools.Path(page))
	Must(t, err)
	_, text, _ := strings.Cut(string(whole), "# "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n##")
	for _, block := range form.FindAllStringSubmatch(text, -1) {
		found = append(found, block[1])
	}
	if found == nil {
		t.Fatalf("%s has no such block under %q", page, heading)
	}
	return found
}

// Shell runs commands as a reader would type them, with kubectl, helm and hostwarden at hand. Their folder
// has manifests/, and keeps whatever files they write.
func (s *Suite) Shell(t *testing.T, commands string) (string, error) {
	t.Helper()
	if err := os.Symlink(tools.Path("manifests"), filepath.Join(s.ShellDir(t), "manifests")); !errors.Is(err, fs.ErrExist) {
		Must(t, err)
	}
	path := os.Getenv("PATH")
	for _, program := range []string{"kubectl", "helm"} {
		found, err := tools.Find(t.Context(), program)
		Must(t, err)
		path = filepath.Dir(found) + ":" + path
	}
	binary, err := tools.Hostwarden(t.Context())
	Must(t, err)
	env := []string{"KUBECONFIG=" + s.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(s.Dir, "kubectl-cache"), "PATH=" + path, "BINARY=" + binary}
	return tools.Run(t.Context(), s.ShellDir(t), env, "sh", "-ec", `hostwarden() { "$BINARY" "$@"; }; `+commands)
}

// ShellDir returns the folder in which Shell runs commands.
func (s *Suite) ShellDir(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(s.Dir, "shell")
	Must(t, os.MkdirAll(dir, 0o700))
	return dir
}

// MustShell is Shell for commands that must succeed.
func (s *Suite) MustShell(t *testing.T, commands string) string {
	t.Helper()
	out, err := s.Shell(t, commands)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}
