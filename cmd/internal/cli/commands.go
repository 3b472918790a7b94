package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/audit"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/check"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/diff"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/explain"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/grants"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/snapshot"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/cmd/internal/version"
)

// everything is what it takes to say who serves a host, and what guards it.
var everything = offline.Need{Hosts: true, Auth: true, External: true}

func commands() []command {
	return []command{
		serveCommand(),
		hostsCommand(),
		checkCommand(),
		diffCommand(),
		auditCommand(),
		explainCommand(),
		grantsCommand(),
		snapshotCommand(),
		configCommand(),
		completionCommand(),
		versionCommand(),
	}
}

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
				return common.answer(ctx, question{common.wantsCluster(), everything, ask}, streams)
			}
		},
	}
}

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
				return common.answer(ctx, question{common.cluster, everything, ask}, streams)
			}
		},
	}
}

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
				q.cluster, q.need = common.wantsCluster(), everything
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

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "Print the version",
		examples: []string{"hostwarden version"},
		bind: func(*flag.FlagSet) runner {
			return func(_ context.Context, _ []string, streams Streams) (int, error) {
				say(streams.Out, fmt.Sprintf("hostwarden %s %s %s/%s\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH))
				return exitOK, nil
			}
		},
	}
}
