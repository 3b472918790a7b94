package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/explain"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func explainCommand() command {
	return command{
		name:      "explain",
		arguments: "host HOST | request METHOD URL | repo URI",
		words:     []string{"host", "request", "repo"},
		summary:   "Say who holds a host, what checks a request, or which Secret opens a repository",
		examples: []string{
			"hostwarden explain host shop.example.com",
			"hostwarden explain request GET https://api.toystore.com/toys -f manifests/",
			"hostwarden explain repo git@git.mycorp.com:org/app.git -n team",
		},
		bind: func(flags *flag.FlagSet) runner {
			var q question
			common := bindOffline(flags, "of the build, and of objects in the files that name none"+kubectlDefault)
			common.bindFiles("to read in place of the cluster")
			common.bindLive("read the cluster too, and lay the files over it")
			common.bindAllNamespaces()
			var headers []string
			flags.Func("H", "for request: a `header`, as 'name: value'; may be repeated", func(header string) error {
				headers = append(headers, header)
				return nil
			})
			buildKind := flags.String("build-kind", "BuildConfig",
				"for repo: the `kind` that fetches it; unless this is given, the first in --source-kinds that can")
			return func(ctx context.Context, args []string, streams Streams) (int, error) {
				kind, err := options.ParseSourceKind(*buildKind)
				q.cluster, q.need = common.wantsCluster(), offline.Need{Hosts: true, Auth: true, External: true}
				switch {
				case err != nil:
					return exitCannotRun, fmt.Errorf("--build-kind: %w", err)
				case len(args) == 2 && args[0] == "host":
					q.need.Pending = true
					q.ask = func(_ context.Context, e *offline.Estate) (report.Report, error) {
						return explain.Host(e, args[1])
					}
				case len(args) == 3 && args[0] == "request":
					q.ask = func(_ context.Context, e *offline.Estate) (report.Report, error) {
						return explain.Request(e, args[1], args[2], headers...)
					}
				case len(args) == 2 && args[0] == "repo":
					q.need = offline.Need{OwnSecrets: true}
					q.ask = func(_ context.Context, e *offline.Estate) (report.Report, error) {
						if !common.given("build-kind") {
							kind = explain.LikelyKind(e.Rules.Sources, args[1])
						}
						return explain.Repo(e, kind, args[1])
					}
				default:
					return exitCannotRun, errors.New("say host HOST, request METHOD URL or repo URI, with -f before each file; " +
						"see hostwarden explain --help")
				}
				return common.answer(ctx, q, streams)
			}
		},
	}
}
