package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/informers"
)

// offlineFlags are what the commands that only read have in common.
type offlineFlags struct {
	flags                                                  *flag.FlagSet
	kubeconfig, context                                    string
	namespace, serverNamespace                             string
	timeout                                                time.Duration
	output                                                 choice
	files, earlier, base                                   []string
	excludes                                               manifest.Excludes
	strict, allNamespaces, noHeaders, cluster, requireAuth bool
	// settings are those that settle has come to.
	settings options.Settings
}

// choice is a flag with a few values, which the shells complete.
type choice struct {
	value   report.Output
	allowed []report.Output
}

func (c *choice) String() string { return string(c.value) }

func (c *choice) Set(value string) error {
	c.value = report.Output(value)
	return nil
}

func (c *choice) words() []string {
	var words []string
	for _, output := range c.allowed {
		words = append(words, string(output))
	}
	return words
}

func bindCluster(flags *flag.FlagSet) *offlineFlags {
	o := &offlineFlags{flags: flags}
	options.BindRules(flags) // settle reads them back by name
	options.BindLogging(flags)
	flags.StringVar(&o.kubeconfig, "kubeconfig", "",
		"the kubeconfig `file`; if empty, the usual loading rules, then the pod's service account")
	flags.StringVar(&o.context, "context", "", "the `name` of a context in the kubeconfig; if empty, the current one")
	flags.StringVar(&o.serverNamespace, "server-namespace", "hostwarden",
		"the `namespace` that hostwarden runs in; unless this is given, its Deployment is also looked for in all others")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "how long to wait for the cluster in all")
	return o
}

// bindOffline takes the command's formats other than text, JSON and YAML.
func bindOffline(flags *flag.FlagSet, namespacePurpose string, outputs ...report.Output) *offlineFlags {
	o := bindCluster(flags)
	o.bindOutput(outputs...)
	flags.StringVar(&o.namespace, "n", "", "the `namespace` "+namespacePurpose)
	flags.StringVar(&o.namespace, "namespace", "", "the same `namespace` as -n")
	return o
}

func (o *offlineFlags) bindOutput(outputs ...report.Output) {
	o.output = choice{report.Text, slices.Concat([]report.Output{report.Text, report.JSON}, outputs, []report.Output{report.YAML})}
	o.flags.Var(&o.output, "o", "the output `format`: "+strings.Join(o.output.words(), ", "))
	o.flags.Var(&o.output, "output", "the same `format` as -o")
}

// bindLive declares the two ways to say what is live.
func (o *offlineFlags) bindLive(clusterPurpose string) {
	o.flags.BoolVar(&o.cluster, "cluster", false, clusterPurpose)
	o.flags.Func("base", "a `file` or folder that stands for what is live, such as a snapshot; may be repeated", func(path string) error {
		o.base = append(o.base, path)
		return nil
	})
}

// wantsCluster is for the commands that read one unless they are given something else.
func (o *offlineFlags) wantsCluster() bool { return o.cluster || o.files == nil && o.base == nil }

const kubectlDefault = "; if empty, the context's when a cluster is read, else default"

func (o *offlineFlags) bindFiles(purpose string) {
	o.flags.Func("f", "a `file` or folder, or - for standard input, "+purpose+"; may be repeated", func(path string) error {
		o.files = append(o.files, path)
		return nil
	})
	o.bindExclude()
}

func (o *offlineFlags) bindExclude() {
	o.flags.Func("exclude",
		"a `pattern` for files and folders to leave out, such as charts or 'test/*.yaml'; may be repeated", o.excludes.Add)
}

func (o *offlineFlags) bindAllNamespaces() {
	o.flags.BoolVar(&o.allNamespaces, "A", false, "answer for all namespaces, as without -n")
	o.flags.BoolVar(&o.allNamespaces, "all-namespaces", false, "the same as -A")
}

func (o *offlineFlags) bindStrict() {
	o.flags.BoolVar(&o.strict, "strict", false, "exit with 1 on warnings too")
	o.flags.BoolVar(&o.requireAuth, "require-auth", false,
		"fail each route that needs no credential, unless it has the annotation hostwarden.io/public or only redirects")
}

// question is what a command wants to know, and from where.
type question struct {
	cluster bool
	need    offline.Need
	ask     func(context.Context, *offline.Estate) (report.Report, error)
}

// answer asks a question, prints the report and returns its exit code.
func (o *offlineFlags) answer(ctx context.Context, q question, streams Streams) (int, error) {
	// Reading a terminal or a pipe cannot be cancelled, and an interrupt must not wait for it.
	var r report.Report
	done := make(chan error, 1)
	go func() {
		var err error
		r, err = o.ask(ctx, q, streams)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return exitCannotRun, errors.New("interrupted")
	case err := <-done:
		if err != nil {
			return exitCannotRun, errors.New(report.Safe(err.Error()))
		}
	}
	if findings, ok := r.(*report.Findings); ok {
		findings.Strict = o.strict
	}
	format := report.Format{Output: o.output.value, NoHeaders: o.noHeaders}
	if err := report.Write(r, format, streams.Out, streams.Err); err != nil {
		return exitCannotRun, fmt.Errorf("writing the report: %w", err)
	}
	return map[report.Status]int{report.OK: exitOK, report.Faulty: exitFailed, report.Incomplete: exitCannotRun}[r.Status()], nil
}

func (o *offlineFlags) ask(ctx context.Context, q question, streams Streams) (report.Report, error) {
	src := offline.Source{Namespace: cmp.Or(o.namespace, "default"), Need: q.need}
	switch {
	case !slices.Contains(o.output.allowed, o.output.value):
		return nil, fmt.Errorf("-o: %q is unknown; choose from %s", o.output.value, strings.Join(o.output.words(), ", "))
	case validation.IsDNS1123Label(src.Namespace) != nil:
		return nil, fmt.Errorf("-n: %q is not the name of a namespace", o.namespace)
	case o.timeout <= 0:
		return nil, errors.New("--timeout: must be more than 0")
	}
	if o.requireAuth {
		src.Need.Auth, src.Need.External = true, true
	}
	if o.allNamespaces {
		o.namespace = ""
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		limitMemory(memoryGoal * uint64(1+len(o.earlier)))
	}
	if q.cluster {
		cluster, own, err := o.connect()
		if err != nil {
			return nil, err
		}
		src.Cluster, src.Namespace = cluster, cmp.Or(o.namespace, own, src.Namespace)
	}
	src.Files = manifest.Read(o.files, streams.In, offline.Keep, o.excludes...)
	src.Earlier = manifest.Read(o.earlier, streams.In, offline.Keep, o.excludes...)
	if o.base != nil {
		base, err := offline.NewBase(manifest.Read(o.base, streams.In, offline.Keep))
		if err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
		src.Base = base
	}
	ctx, cancel := o.withTimeout(ctx)
	defer cancel()
	settings, err := o.settle(ctx, &src)
	if err != nil {
		return nil, err
	}
	estate := src.Load(ctx)
	r, err := q.ask(ctx, estate)
	if err != nil {
		return nil, err
	}
	header := report.HeaderOf(r)
	header.Settings = settings
	findings, _ := r.(*report.Findings)
	guessed := src.Cluster != nil && src.Cluster.Guessed
	if findings != nil && guessed {
		o.dropGuesses(findings)
	}
	if findings != nil && o.requireAuth {
		if err := inventory.RequireAuth(estate, findings); err != nil {
			return nil, err
		}
	}
	forbidden := slices.ContainsFunc(header.NotChecked, func(note report.Note) bool { return note.Forbidden })
	if src.Base == nil && (guessed || forbidden) {
		header.Omit("what needs the ClusterRole hostwarden-reader, or a snapshot for --base; ask your platform team for both")
	}
	return r, nil
}

// dropGuesses leaves out the findings that only the default settings may have caused.
func (o *offlineFlags) dropGuesses(out *report.Findings) {
	guess := func(f report.Finding) bool { return f.Rule == "class" && !o.given("ingress-classes") }
	if slices.ContainsFunc(out.Findings, guess) {
		out.Findings = slices.DeleteFunc(out.Findings, guess)
		out.Omit("whether each class is allowed, which depends on --ingress-classes; give that flag, as the server has it")
	}
}

// given reports whether the command line has set a flag.
func (o *offlineFlags) given(name string) (given bool) {
	o.flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

func (o *offlineFlags) installation(ctx context.Context, cluster *offline.Cluster) (offline.Installation, error) {
	return cluster.Installation(ctx, o.serverNamespace, !o.given("server-namespace"))
}

func (o *offlineFlags) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("no answer within --timeout=%s", o.timeout))
}

// connect also returns the namespace of the kubeconfig's context.
func (o *offlineFlags) connect() (*offline.Cluster, string, error) {
	config, own, err := informers.LoadConfig(o.kubeconfig, o.context)
	if err != nil {
		return nil, "", err
	}
	config.WarningHandler = rest.NoWarnings{}
	client, err := informers.NewClient(config)
	if err != nil {
		return nil, "", fmt.Errorf("--kubeconfig: %w", err)
	}
	return &offline.Cluster{Client: client, Namespace: o.namespace, ServerNamespace: o.serverNamespace}, own, nil
}
