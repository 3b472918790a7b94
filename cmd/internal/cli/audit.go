package cli

import (
	"context"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/audit"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func auditCommand() command {
	return command{
		name:     "audit",
		summary:  "List what is already wrong in a cluster",
		examples: []string{"hostwarden audit", "hostwarden audit -n shop"},
		bind: func(flags *flag.FlagSet) runner {
			common := bindOffline(flags, "to report on, which is also all that you need to be able to read; if empty, all",
				report.GitHub, report.SARIF)
			common.bindStrict()
			common.bindAllNamespaces()
			return func(ctx context.Context, _ []string, streams Streams) (int, error) {
				ask := func(ctx context.Context, e *offline.Estate) (report.Report, error) { return audit.Run(ctx, e), nil }
				need := offline.Need{Hosts: true, Auth: true, External: true, Secrets: true, Health: true}
				return common.answer(ctx, question{true, need, ask}, streams)
			}
		},
	}
}
