// Command hostwarden keeps Contour hosts unique, generates auth configuration from routes, and gives
// builds their source secrets.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/hostwarden/hostwarden/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
