package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

var controls = []string{"control-1", "control-2"}

// judge is the real Contour, and a reader of every write to an HTTPProxy in etcd. That shows each
// status that Contour gives, and any duplicate that is too brief for Contour to notice.
type judge struct {
	contour      *cluster.Process
	startContour func() error
	cancel       func()

	mu sync.Mutex
	// hosts is what is stored now, by name.
	hosts map[string]string
	// reported were marked DuplicateVhost, and shared did have one host at some revision.
	reported, shared sets.Set[string]
	revisions        int
	// judged are the generations that Contour gave any status.
	judged sets.Set[string]
	err    error
}

// startJudge returns once both have shown, on two duplicates of our making, that they report them.
func (s *soak) startJudge(ctx context.Context) (*judge, error) {
	program, err := tools.Contour(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.InstallCRDs(ctx, "tlscertificatedelegations.projectcontour.io", "extensionservices.projectcontour.io", "contourconfigurations.projectcontour.io"); err != nil {
		return nil, err
	}
	args := []string{"serve", "--insecure", "--disable-leader-election", "--kubeconfig=" + s.Kubeconfig, "--kubernetes-client-qps=200", "--kubernetes-client-burst=400"}
	for _, listener := range []string{"xds", "http", "health", "debug-http"} {
		host, port, _ := net.SplitHostPort(cluster.FreeAddress())
		args = append(args, "--"+listener+"-address="+host, "--"+listener+"-port="+port)
	}
	j := &judge{hosts: map[string]string{}, reported: sets.New[string](), shared: sets.New[string](), judged: sets.New[string]()}
	j.startContour = func() error {
		started, err := cluster.StartProcess(filepath.Join(s.Dir, "contour.log"), program, args...)
		if err == nil {
			j.contour = started
		}
		return err
	}
	if err := j.startContour(); err != nil {
		return nil, err
	}
	var following context.Context
	following, j.cancel = context.WithCancel(ctx)
	go func() {
		err := s.FollowEtcd(following, "/registry/projectcontour.io/httpproxies/", j.see)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.err = errors.Join(j.err, fmt.Errorf("reading etcd's history: %w", err))
	}()

	err = errors.Join(
		s.CreateProxy(ctx, cluster.Proxy("default", controls[0], "contour", "control.example.com")),
		s.CreateProxy(ctx, cluster.Proxy("default", controls[1], "contour", "control.example.com")),
		j.contour.WaitFor(ctx, func() error {
			j.mu.Lock()
			defer j.mu.Unlock()
			if !j.reported.HasAll(controls...) || !j.shared.HasAll(controls...) {
				return errors.Join(errors.New("the two duplicates are not reported"), j.err)
			}
			return nil
		}),
		s.Proxies("default").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
	)
	if err != nil {
		j.stop()
	}
	return j, err
}

func (j *judge) see(key string, value []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revisions++
	name := path.Base(key)
	if delete(j.hosts, name); len(value) == 0 {
		return
	}
	var proxy struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ VirtualHost struct{ FQDN string } }
		Status   json.RawMessage
	}
	j.err = errors.Join(j.err, json.Unmarshal(value, &proxy))
	for other, host := range j.hosts {
		if host == proxy.Spec.VirtualHost.FQDN {
			j.shared.Insert(name, other)
		}
	}
	j.hosts[name] = proxy.Spec.VirtualHost.FQDN
	if bytes.Contains(proxy.Status, fmt.Appendf(nil, `"observedGeneration":%d,`, proxy.Metadata.Generation)) {
		j.judged.Insert(fmt.Sprint(proxy.Metadata.UID, proxy.Metadata.Generation))
	}
	if bytes.Contains(proxy.Status, []byte("DuplicateVhost")) {
		j.reported.Insert(name)
	}
}

// across stops Contour for an outage of the API server. A running one would list again afterwards and
// apply the result object by object, so that a host which had changed hands would briefly have two
// holders in its cache. A new one waits for the whole list.
func (j *judge) across(outage func() error) error {
	if j.contour.Exited() {
		return errors.New("the judge, Contour, has exited")
	}
	j.contour.Kill()
	return errors.Join(outage(), j.startContour())
}

func (j *judge) verdict() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	reported, shared := sets.List(j.reported.Clone().Delete(controls...)), sets.List(j.shared.Clone().Delete(controls...))
	fmt.Printf("Contour judged %d generations of HTTPProxies, and reported %d duplicates; in %d revisions etcd held %d\n",
		len(j.judged), len(reported), j.revisions, len(shared))
	switch {
	case len(reported)+len(shared) > 0:
		return fmt.Errorf("DuplicateVhost on %v; stored with a shared host: %v", reported, shared)
	case j.contour.Exited():
		return errors.New("the judge, Contour, did not last the run")
	}
	return j.err
}

func (j *judge) stop() {
	j.cancel()
	j.contour.Kill()
}
