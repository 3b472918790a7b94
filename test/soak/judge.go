package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// judge is the real Contour, and a watch on every status that it writes.
type judge struct {
	contour *cluster.Process
	cancel  func()

	mu sync.Mutex
	// duplicates are the HTTPProxies ever marked DuplicateVhost, and judged those with any status.
	duplicates, judged sets.Set[string]
}

// startJudge returns once Contour has shown, on two duplicates of our making, that it reports them.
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
	j := &judge{duplicates: sets.New[string](), judged: sets.New[string]()}
	if j.contour, err = cluster.StartProcess(filepath.Join(s.Dir, "contour.log"), program, args...); err != nil {
		return nil, err
	}
	var watching context.Context
	watching, j.cancel = context.WithCancel(klog.NewContext(ctx, klog.Logger{}))
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: j.see, UpdateFunc: func(_, obj any) { j.see(obj) }},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				return s.Proxies("").List(ctx, opts)
			},
			WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
				return s.Proxies("").Watch(ctx, opts)
			},
		},
	})
	go informer.RunWithContext(watching)

	err = errors.Join(
		s.CreateProxy(ctx, cluster.Proxy("default", "control-1", "contour", "control.example.com")),
		s.CreateProxy(ctx, cluster.Proxy("default", "control-2", "contour", "control.example.com")),
		j.contour.WaitFor(ctx, func() error {
			j.mu.Lock()
			defer j.mu.Unlock()
			if !j.duplicates.HasAll("control-1", "control-2") {
				return errors.New("the two duplicates are not reported")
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

func (j *judge) see(obj any) {
	proxy := obj.(*unstructured.Unstructured)
	status := fmt.Sprint(proxy.Object["status"])
	j.mu.Lock()
	defer j.mu.Unlock()
	if strings.Contains(status, "observedGeneration") {
		j.judged.Insert(fmt.Sprint(proxy.GetUID(), proxy.GetGeneration()))
	}
	if strings.Contains(status, "DuplicateVhost") {
		j.duplicates.Insert(proxy.GetName())
	}
}

func (j *judge) verdict() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	found := sets.List(j.duplicates.Difference(sets.New("control-1", "control-2")))
	fmt.Printf("Contour gave a status to %d versions of HTTPProxies, and DuplicateVhost to %d besides the two controls\n", len(j.judged), len(found))
	switch {
	case len(found) > 0:
		return fmt.Errorf("DuplicateVhost on %v", found)
	case j.contour.Exited():
		return errors.New("the judge, Contour, did not last the run")
	}
	return nil
}

func (j *judge) stop() {
	j.cancel()
	j.contour.Kill()
}
