package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// memoryGoal has garbage collected early enough for a job in CI that may take 512 MiB for each input.
const memoryGoal = 440 << 20

// limitMemory sets the goal now, and again after each collection. It gives way to a heap that is nearly all
// in use, which the collector would otherwise scan without end.
func limitMemory(goal uint64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(int64(max(goal, live[0].Value.Uint64()/2*3)))
	runtime.AddCleanup(new(*byte), limitMemory, goal)
}
