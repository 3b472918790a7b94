package cli

import (
	"context"
	"errors"
	"flag"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/check"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func checkCommand() command {
	return command{
		name:      "check",
		arguments: "FILE|DIR|- ...",
		summary:   "Judge manifests as the webhook would, before they are applied",
		examples: []string{
			"hostwarden check --ingress-classes=public,internal manifests/",
			"hostwarden check --strict --exclude charts -o github .",
			"helm template shop ./chart | hostwarden check -n shop --cluster -",
		},
		bind: func(flags *flag.FlagSet) runner {
			common := bindOffline(flags, "of objects that name none"+kubectlDefault, report.GitHub, report.SARIF)
			common.bindFiles("as for an argument")
			common.bindStrict()
			common.bindLive("judge the files on top of what is live, as if they were applied")
			generated := flags.Bool("show-generated", false,
				"also print the objects that would be written, and the Secret that each build would get")
			return func(ctx context.Context, args []string, streams Streams) (int, error) {
				common.files = append(common.files, args...)
				if len(common.files) == 0 {
					return exitCannotRun, errors.New("name a file, a folder, or - for standard input; see hostwarden check --help")
				}
				if !common.cluster && common.kubeconfig+common.context != "" {
					return exitCannotRun, errors.New("--kubeconfig and --context have no effect without --cluster; add it")
				}
				if output := common.output.value; *generated && (output == report.GitHub || output == report.SARIF) {
					return exitCannotRun, errors.New("--show-generated needs -o text, json or yaml")
				}
				ask := func(ctx context.Context, e *offline.Estate) (report.Report, error) {
					return check.Run(ctx, e, *generated), nil
				}
				return common.answer(ctx, question{common.cluster, offline.Need{ForFiles: true}, ask}, streams)
			}
		},
	}
}
