package report

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"plain, and café":                      "plain, and café",
		"a\x1b[2J\r\n\x7f\u009b\u202e":         `a\u001b[2J\u000d\u000a\u007f\u009b\u202e`,
		"\U000E0041":                           `\udb40\udc41`,
		"https://me:p@ss@host/a@b and x@y":     "https://...@host/a@b and x@y",
		`"https://me:p\"w@host", "ssh://a@b/"`: `"https://...@host", "ssh://...@b/"`,
		`"https://host", "me@host"`:            `"https://host", "me@host"`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func findingsWith(text string) *Findings {
	f := NewFindings("check")
	f.Checked["Secret"], f.Skipped[text] = 1, 1
	f.Add(Failure, "pattern", Object{Kind: "Secret", Name: text, File: text, Line: 1}, text)
	return f
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestWriteReportsAFailure(t *testing.T) {
	for _, format := range []Format{{}, {Output: JSON}, {Output: GitHub}, {Output: SARIF}} {
		if Write(findingsWith("a"), format, fullDisk{}, fullDisk{}) == nil {
			t.Errorf("%+v: no error", format)
		}
	}
}

func FuzzWrite(f *testing.F) {
	for _, seed := range []string{"a\x1b\n\u2028\x9b", `://a\"@`, `://\`, "://\\\n@", "://<@>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{{}, {Output: JSON}, {Output: GitHub}, {Output: SARIF}} {
			var out strings.Builder
			if err := Write(findingsWith(text), format, &out, &out); err != nil {
				t.Fatal(err)
			}
			got, isJSON := out.String(), format.Output == JSON || format.Output == SARIF
			if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) ||
				isJSON && !json.Valid([]byte(got)) || !isJSON && strings.Count(got, "\n") != 3 {
				t.Fatalf("got %q", got)
			}
		}
	})
}
