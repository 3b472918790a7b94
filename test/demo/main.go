// Command demo starts a local control plane with three hostwarden replicas, and shows each job with
// kubectl. It fails if anything goes otherwise than it says.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func main() {
	keep := flag.Bool("keep", false, "show nothing, and leave the cluster up until interrupted")
	opts := cluster.Options{Replicas: 3}
	flag.Func("set", "a chart `value`, as for helm; may be repeated", func(value string) error {
		opts.Values = append(opts.Values, value)
		return nil
	})
	flag.StringVar(&opts.ValuesFile, "values", "", "a `file` of chart values, in place of those that the examples need")
	flag.Parse()
	if opts.ValuesFile == "" {
		forExamples := []string{"fqdn.ingressClasses={public,internal}", "fqdn.contourGateways={projectcontour/contour=public}"}
		opts.Values = slices.Concat(forExamples, []string{"logLevel=2"}, opts.Values)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, opts, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// step says what it does, and every ten seconds that it is still at it.
func step(what string, do func() error) error {
	fmt.Println(what, "...")
	start, done := time.Now(), make(chan error, 1)
	go func() { done <- do() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(10 * time.Second):
			fmt.Println("  still at it, after", time.Since(start).Round(time.Second))
		}
	}
}

func run(ctx context.Context, opts cluster.Options, keep bool) (err error) {
	crds := cluster.AllNeighbourCRDs()
	// A mistake in the values should not wait for the builds.
	if _, err := opts.Render(ctx); err != nil {
		return err
	}
	if err := step("Building hostwarden and etcd, and fetching the CRDs",
		func() error { return cluster.Download(ctx, crds...) }); err != nil {
		return err
	}
	var c *cluster.Cluster
	if err := step("Starting etcd and kube-apiserver on loopback", func() (err error) {
		c, err = cluster.Start(ctx)
		return err
	}); err != nil {
		return err
	}
	defer fmt.Println("\nStopped the cluster and removed its files.")
	defer c.Stop()
	if err := step("Installing the CRDs", func() error { return c.InstallCRDs(ctx, crds...) }); err != nil {
		return err
	}
	var d *cluster.Deployment
	if err := step("Starting three replicas from the chart, with "+strings.TrimSpace(opts.ValuesFile+" "+strings.Join(opts.Values, " ")),
		func() (err error) {
			d, err = c.Deploy(ctx, opts)
			return err
		}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Remove(context.WithoutCancel(ctx))) }()
	if keep {
		return stayUp(ctx, c, d)
	}
	s := &show{ctx: ctx, cluster: c}
	showHosts(s)
	showAuth(s)
	showSourceSecrets(s)
	return s.err
}

func stayUp(ctx context.Context, c *cluster.Cluster, d *cluster.Deployment) error {
	kubectl, err := tools.Find(ctx, "kubectl")
	if err != nil {
		return err
	}
	fmt.Printf(`
The cluster is up. In another terminal, from this folder:

  export KUBECONFIG=%s
  alias kubectl=%s
  kubectl apply -f manifests/examples/hosts/00-namespaces.yaml
  kubectl apply -f manifests/examples/hosts/shop.yaml
  kubectl apply -f manifests/examples/hosts/duplicate.yaml

Logs:    %s/hostwarden-*.log
Metrics: http://%s/metrics
Ctrl-C stops it and removes its files.
`, c.Kubeconfig, kubectl, c.Dir, d.Replicas[0].OpsAddress)
	<-ctx.Done()
	return nil
}

// show runs the steps of the demo, and skips those after the first that fails.
type show struct {
	ctx     context.Context
	cluster *cluster.Cluster
	err     error
}

// say prints a remark on the next step.
func (s *show) say(remark string) {
	if s.err == nil {
		fmt.Printf("\n# %s\n", remark)
	}
}

// kubectl runs and prints a command, whose output must hold the wanted text.
func (s *show) kubectl(want string, args ...string) {
	if s.err != nil {
		return
	}
	out, err := s.cluster.Kubectl(s.ctx, "", args...)
	fmt.Printf("$ kubectl %s\n%s\n", strings.Join(args, " "), strings.TrimRight(out, "\n"))
	if !strings.Contains(out, want) {
		s.err = errors.Join(fmt.Errorf("the last command did not print %q", want), err)
	}
}
