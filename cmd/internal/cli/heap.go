package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// growthPercent says how far a replica's heap may grow before the next collection. A large one is mostly caches that
// stay, so letting it double would only waste memory. A small one may reach leastGoal, or each few reviews would cost a collection.
func growthPercent(live uint64) int {
	const least, most, leastGoal = 20, 300, 14 << 20
	return min(max(int(100*leastGoal/max(live, 1))-100, least), most)
}

// paceCollector sets the growth now, and again after each collection.
func paceCollector(struct{}) {
	debug.SetGCPercent(growthPercent(liveHeap()))
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}

func liveHeap() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
}

// memoryGoal has garbage collected early enough for a job in CI that may take 512 MiB for each input.
const memoryGoal = 440 << 20

// limitMemory sets the goal now, and again after each collection. It gives way to a heap that is nearly all
// in use, which the collector would otherwise scan without end.
func limitMemory(goal uint64) {
	debug.SetMemoryLimit(int64(max(goal, liveHeap()/2*3)))
	runtime.AddCleanup(new(*byte), limitMemory, goal)
}
