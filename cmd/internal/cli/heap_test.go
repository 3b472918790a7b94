package cli

import "testing"

func TestGrowthPercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 300, 1 << 20: 300, 5 << 20: 180, 10 << 20: 40, 15 << 20: 20, 1 << 30: 20} {
		if got := growthPercent(live); got != want {
			t.Errorf("a live heap of %d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
