//go:build history

package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// termLine finds, with its time, the line that every release logs when it begins or ends to lead.
var termLine = regexp.MustCompile(`(?m)^I(\d{4} [\d:.]+) .*"(Leading|No longer leading)"`)

// wantOneLeaderAtATime takes the logs of all the replicas, which share a clock.
func wantOneLeaderAtATime(t *testing.T, logs string) {
	t.Helper()
	var events []string
	for _, match := range termLine.FindAllStringSubmatch(logs, -1) {
		events = append(events, match[1]+" "+match[2])
	}
	slices.Sort(events)
	for i, event := range events {
		if begins := strings.HasSuffix(event, "Leading"); begins != (i%2 == 0) {
			t.Fatalf("two replicas led at once: %q", events)
		}
	}
	// The release, the checkout, and the release again.
	if len(events) < 5 {
		t.Errorf("leadership has not passed there and back: %q", events)
	}
}
