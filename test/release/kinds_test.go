package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func TestTheChartsKindsAreCurrent(t *testing.T) {
	files, err := kindFiles()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, err := os.ReadFile(tools.Path(path))
		if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
			t.Errorf("%s is out of date; run make manifests: %v (-want +got):\n%s", path, err, diff)
		}
	}
}
