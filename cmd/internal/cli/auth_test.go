package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// expectation is a comment at the top of a file: the arguments, the exit code, or a pattern that the output has or lacks.
var expectation = regexp.MustCompile(`(?m)^# (run|exit|has|lacks): (.*)$`)

func TestAuthCases(t *testing.T) { runCases(t, "../../../internal/auth/preview/testdata/*.in.yaml") }

func TestOwnerCases(t *testing.T) { runCases(t, "testdata/owners/*.yaml") }

func runCases(t *testing.T, pattern string) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			code := -1
			for _, want := range expectation.FindAllStringSubmatch(string(text), -1) {
				holds := true
				switch want[1] {
				case "run":
					code = Run(t.Context(), strings.Fields(strings.Replace(want[2], "{}", file, 1)), Streams{Out: &out, Err: &out})
				case "exit":
					holds = strconv.Itoa(code) == want[2]
				default:
					holds = regexp.MustCompile(want[2]).MatchString(strings.ReplaceAll(out.String(), file, "")) == (want[1] == "has")
				}
				if !holds {
					t.Errorf("want %s, got the exit code %d and:\n%s", want[0], code, &out)
				}
			}
			if code < 0 {
				t.Error("the file names no command")
			}
		})
	}
}
