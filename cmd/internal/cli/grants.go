package cli

import (
	"context"
	"errors"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/grants"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func grantsCommand() command {
	return command{
		name:     "grants",
		summary:  "Propose DomainGrants from who serves what today",
		examples: []string{"hostwarden grants > grants.yaml", "hostwarden grants -f manifests/"},
		bind: func(flags *flag.FlagSet) runner {
			common := bindOffline(flags, "of objects in the files that name none; if empty, default")
			common.bindFiles("to read in place of the cluster")
			common.bindAllNamespaces()
			return func(ctx context.Context, _ []string, streams Streams) (int, error) {
				if common.files == nil && common.namespace != "" && !common.allNamespaces {
					return exitCannotRun, errors.New("-n: a grant for one namespace could strand another's hosts; leave it out")
				}
				ask := func(_ context.Context, e *offline.Estate) (report.Report, error) { return grants.Run(e) }
				return common.answer(ctx, question{common.files == nil, offline.Need{Hosts: true}, ask}, streams)
			}
		},
	}
}
