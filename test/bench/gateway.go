package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// atTheGateway runs a program of its own, since that moves into a network namespace. It prints rows of our table.
func atTheGateway(b *bench) error {
	program, err := tools.Build(b.ctx, "./test/bench/gateway", "bench-gateway")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(b.ctx, program, fmt.Sprint("-rounds=", b.rounds))
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOSTWARDEN_BINARY="+b.hostwarden), os.Stderr
	rows, err := cmd.Output()
	b.rows = append(b.rows, string(rows))
	return err
}
