package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// controls clash on purpose: two HTTPProxies, and an Ingress in another namespace.
var controls = []holder{{"httpproxies", "default", "control-1"}, {"httpproxies", "default", "control-2"},
	{"ingress", "team-b", "control-1"}}

// holder is an object, by the last three parts of its key in etcd.
type holder struct{ resource, namespace, name string }

// contestedHost matches the hosts that the writers race for, also in an Ingress, which etcd holds as protobuf. A route
// that inherits one has it as the name of its listener.
var contestedHost = regexp.MustCompile(`(host-\d+|control)\.example\.com`)

// judge is the real Contour, and a reader of every write in etcd. That shows each status that Contour gives,
// any duplicate that is too brief for Contour to notice, and those across kinds, which it never reports.
type judge struct {
	contour      *cluster.Process
	startContour func() error
	cancel       func()

	mu sync.Mutex
	// hosts is what is stored now, by name.
	hosts map[holder][]string
	// reported were marked DuplicateVhost, and shared did have one host at some revision.
	reported, shared sets.Set[holder]
	revisions        int
	// judged are the generations that Contour gave any status.
	judged sets.Set[string]
	err    error
}

// prepareContour returns what starts the real Contour with some more arguments, and the address of each of its listeners.
func prepareContour(
	ctx context.Context, c *cluster.Cluster, more ...string,
) (start func() (*cluster.Process, error), addresses map[string]string, err error) {
	program, err := tools.Contour(ctx)
	if err != nil {
		return nil, nil, err
	}
	args := append([]string{
		"serve", "--insecure", "--disable-leader-election", "--kubeconfig=" + c.Kubeconfig,
		"--kubernetes-client-qps=200", "--kubernetes-client-burst=400",
	}, more...)
	addresses = map[string]string{}
	for _, listener := range []string{"xds", "health", "debug-http", "http"} {
		addresses[listener] = cluster.FreeAddress()
		host, port, _ := net.SplitHostPort(addresses[listener])
		args = append(args, "--"+listener+"-address="+host, "--"+listener+"-port="+port)
	}
	start = func() (*cluster.Process, error) {
		return cluster.StartProcess(filepath.Join(c.Dir, "contour.log"), program, args...)
	}
	return start, addresses, c.InstallCRDs(ctx,
		"tlscertificatedelegations.projectcontour.io", "extensionservices.projectcontour.io", "contourconfigurations.projectcontour.io")
}

// startJudge returns once both have shown, on duplicates of our making, that they report them.
func (s *soak) startJudge(ctx context.Context) (*judge, error) {
	start, _, err := prepareContour(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	j := &judge{hosts: map[holder][]string{}, reported: sets.New[holder](), shared: sets.New[holder](), judged: sets.New[string]()}
	j.startContour = func() error {
		started, err := start()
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
		err := s.FollowEtcd(following, "/registry/", j.see)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.err = errors.Join(j.err, fmt.Errorf("reading etcd's history: %w", err))
	}()

	ingress := cluster.Holder("Ingress", controls[2].namespace, controls[2].name, "control.example.com")
	err = errors.Join(
		s.CreateProxy(ctx, cluster.Proxy("default", controls[0].name, "contour", "control.example.com")),
		s.CreateProxy(ctx, cluster.Proxy("default", controls[1].name, "contour", "control.example.com")),
		s.Apply(ctx, ingress),
		j.contour.WaitFor(ctx, func() error {
			j.mu.Lock()
			defer j.mu.Unlock()
			if !j.reported.HasAll(controls[:2]...) || !j.shared.HasAll(controls...) {
				return errors.Join(errors.New("the duplicates are not reported"), j.err)
			}
			return nil
		}),
		s.Proxies("default").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
		cluster.ResourceOf(s.Dynamic, ingress).Delete(ctx, ingress.GetName(), metav1.DeleteOptions{}),
	)
	if err != nil {
		j.stop()
	}
	return j, err
}

func (j *judge) see(key string, value []byte) {
	parts := strings.Split(key, "/")
	name := holder{parts[len(parts)-3], parts[len(parts)-2], parts[len(parts)-1]}
	if !slices.Contains([]string{"httpproxies", "ingress", "httproutes", "listenersets"}, name.resource) {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revisions++
	delete(j.hosts, name)
	if len(value) == 0 {
		return
	}
	var proxy struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ VirtualHost struct{ FQDN string } }
		Status   json.RawMessage
	}
	hosts := contestedHost.FindAllString(string(value), -1)
	if name.resource == "httpproxies" {
		j.err = errors.Join(j.err, json.Unmarshal(value, &proxy))
		hosts = []string{proxy.Spec.VirtualHost.FQDN}
	}
	for other, held := range j.hosts {
		rivals := other.namespace != name.namespace || other.resource == "httpproxies" && name.resource == "httpproxies"
		if rivals && slices.ContainsFunc(held, func(host string) bool { return slices.Contains(hosts, host) }) {
			j.shared.Insert(name, other)
		}
	}
	j.hosts[name] = hosts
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
	reported, shared := j.reported.Clone().Delete(controls...).UnsortedList(), j.shared.Clone().Delete(controls...).UnsortedList()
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
