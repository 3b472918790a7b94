package cli

import (
	"context"
	"flag"
	"os"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/serve"
)

func serveCommand() command {
	return command{
		name:     "serve",
		summary:  "Run the admission webhooks and the reconcilers",
		examples: []string{"hostwarden serve --ingress-classes=public,internal -v=2"},
		bind: func(flags *flag.FlagSet) runner {
			resolve := options.BindServe(flags)
			return func(ctx context.Context, _ []string, _ Streams) (int, error) {
				opts, err := resolve()
				if err != nil {
					return exitCannotRun, err
				}
				server, err := serve.New(ctx, opts)
				if err != nil {
					return exitCannotRun, err
				}
				if os.Getenv("GOGC") == "" {
					paceCollector(struct{}{})
				}
				if err := server.Run(ctx); err != nil {
					return exitFailed, err
				}
				return exitOK, nil
			}
		},
	}
}
