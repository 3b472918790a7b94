package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// processorSeconds returns the user and system time of a replica so far.
func processorSeconds(r *cluster.Replica) (float64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", r.PID()))
	if err != nil {
		return 0, err
	}
	const ticksPerSecond = 100 // fixed by the kernel's interface
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var user, system float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(afterName)[11:13], " "), &user, &system)
	return (user + system) / ticksPerSecond, err
}

// peakMiB returns the most memory that a replica has had resident, its program's pages included.
func peakMiB(r *cluster.Replica) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.PID()))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kiB, _, _ := strings.Cut(rest, "kB")
	peak, err := strconv.ParseFloat(strings.TrimSpace(kiB), 64)
	return peak / 1024, err
}
