package cli

import (
	"context"
	"errors"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/snapshot"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func snapshotCommand() command {
	return command{
		name:     "snapshot",
		summary:  "Print what the other commands need of a cluster, with no secret, for --base",
		examples: []string{"hostwarden snapshot > snapshot.yaml"},
		bind: func(flags *flag.FlagSet) runner {
			common := bindCluster(flags)
			common.bindOutput()
			return func(ctx context.Context, _ []string, streams Streams) (int, error) {
				ask := func(_ context.Context, e *offline.Estate) (report.Report, error) {
					if e.Cluster.Guessed {
						return nil, errors.New("you may not read the Deployment hostwarden, whose settings a snapshot holds")
					}
					return snapshot.Run(e, common.settings), nil
				}
				return common.answer(ctx, question{true, offline.Need{Hosts: true, Auth: true, External: true, Schema: true}, ask}, streams)
			}
		},
	}
}
