package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// hostLimits measures what one namespace's hosts cost the others. It stores them before hostwarden is installed, which
// would hold the namespace to its budget.
func hostLimits(b *bench) error {
	for _, row := range []struct {
		name      string
		ingresses int
		shared    bool
	}{
		{"1,000 Ingresses that share 1,000 hosts", 1000, true},
		{"2,000 Ingresses of 1,000 hosts each", 2000, false},
	} {
		large := func(i int) *unstructured.Unstructured {
			names, site := make([]string, 1000), i
			if row.shared {
				site = 0
			}
			for n := range names {
				names[n] = fmt.Sprintf("h%03d.s%04d.example.com", n, site)
			}
			return cluster.Holder("Ingress", "default", fmt.Sprint("large-", i), names...)
		}
		if err := b.onNewCluster(func(b *bench) error { return b.besideLargeIngresses(row.name, row.ingresses, large) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) besideLargeIngresses(name string, count int, large func(i int) *unstructured.Unstructured) error {
	const path = "/apis/networking.k8s.io/v1/namespaces/default/ingresses"
	progress("  storing %s", name)
	if err := b.ApplyYAML(b.ctx, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: other}}"); err != nil {
		return err
	}
	if err := b.post(path, 0, count, large); err != nil {
		return err
	}
	oneMore, _ := json.Marshal(large(count)) // plain maps cannot fail
	return b.with(cluster.Options{}, func(d *cluster.Deployment) error {
		flooding, stop := context.WithCancel(b.ctx)
		var flood sync.WaitGroup
		for range 4 {
			flood.Go(func() {
				for flooding.Err() == nil {
					_ = b.request(http.MethodPost, path+"?dryRun=All", oneMore) // the budget refuses it
				}
			})
		}
		each, _, err := timed(1, 20*b.rounds, func(int) error { return b.CreateProxy(b.ctx, b.proxy("other")) })
		stop()
		flood.Wait()
		if err != nil {
			return err
		}
		b.report("Another team's create beside "+name+", and dry runs of one more", "within 1 s", slices.Max(each) <= 1,
			"%.0f ms; the slowest %.0f", 1e3*each.median(), 1e3*slices.Max(each))
		mib, err := peakMiB(d.Replicas[0])
		b.report("Peak memory with those", "under 128 MiB", mib < 128, "%.0f MiB", mib)
		return err
	})
}
