package cli

import (
	"context"
	"errors"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/diff"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func diffCommand() command {
	return command{
		name:      "diff",
		arguments: "OLD NEW | --cluster NEW",
		summary:   "Say what a change of manifests opens, takes from another namespace, or needs a review for",
		examples: []string{"hostwarden diff --base snapshot.yaml main/deploy branch/deploy",
			"hostwarden diff --cluster deploy/ -o markdown"},
		bind: func(flags *flag.FlagSet) runner {
			common := bindOffline(flags, "of objects that name none"+kubectlDefault, report.Markdown)
			common.bindExclude()
			common.bindLive("compare with what is live, in place of OLD")
			return func(ctx context.Context, args []string, streams Streams) (int, error) {
				switch {
				case common.cluster && len(args) != 1, !common.cluster && len(args) != 2:
					return exitCannotRun, errors.New("name OLD and NEW, each a file or a folder, or only NEW with --cluster")
				case len(args) == 2 && args[0] == "-" && args[1] == "-":
					return exitCannotRun, errors.New("only one of OLD and NEW can be standard input")
				}
				common.earlier, common.files = args[:len(args)-1], args[len(args)-1:]
				ask := func(_ context.Context, e *offline.Estate) (report.Report, error) { return diff.Run(e), nil }
				return common.answer(ctx, question{common.cluster, offline.Need{Hosts: true, Auth: true, External: true}, ask}, streams)
			}
		},
	}
}
