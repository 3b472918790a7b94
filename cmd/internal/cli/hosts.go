package cli

import (
	"context"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func hostsCommand() command {
	return command{
		name:     "hosts",
		summary:  "List every host with what serves it, whose it is, and what guards it",
		examples: []string{"hostwarden hosts", "hostwarden hosts --open -o csv > open.csv", "hostwarden hosts -f manifests/ -o mermaid"},
		bind: func(flags *flag.FlagSet) runner {
			common := bindOffline(flags, "to list, which is also that of objects in the files that name none; if empty, all",
				report.Wide, report.CSV, report.Mermaid)
			common.bindFiles("to read in place of the cluster")
			common.bindLive("read the cluster too, and lay the files over it")
			common.bindAllNamespaces()
			flags.BoolVar(&common.noHeaders, "no-headers", false, "print only the rows, and any remarks on standard error")
			open := flags.Bool("open", false, "list only what a request without a credential may reach")
			return func(ctx context.Context, _ []string, streams Streams) (int, error) {
				ask := func(_ context.Context, e *offline.Estate) (report.Report, error) {
					return inventory.Run(e, inventory.Filter{Namespace: common.namespace, Open: *open}), nil
				}
				return common.answer(ctx, question{common.wantsCluster(), offline.Need{Hosts: true, Auth: true, External: true}, ask}, streams)
			}
		},
	}
}
