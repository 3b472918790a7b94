package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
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
		if !strings.Contains(row.name, b.match) {
			continue
		}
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
	if b.match != "" {
		return nil
	}
	return b.onNewCluster(overQuota)
}

// overQuota has two namespaces reserve hosts for Ingresses that their quota then refuses, so that the claims stay in the ledger.
func overQuota(b *bench) error {
	const none = `{"count/ingresses.networking.k8s.io": "0"}`
	create := func(namespace string, n, hosts int) error {
		names := make([]string, hosts)
		for i := range names {
			names[i] = fmt.Sprintf("h%03d.%s%d.example.com", i, namespace, n)
		}
		body, _ := json.Marshal(cluster.Holder("Ingress", namespace, fmt.Sprint("large-", n), names...)) // plain maps cannot fail
		return b.request(http.MethodPost, "/apis/networking.k8s.io/v1/namespaces/"+namespace+"/ingresses", body)
	}
	return b.with(cluster.Options{}, func(d *cluster.Deployment) error {
		for _, namespace := range []string{"a", "b"} {
			applyErr := b.ApplyYAML(b.ctx, fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n"+
				"---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: %[1]s}, spec: {hard: %s}}", namespace, none))
			_, err := b.Kubectl(b.ctx, "", "patch", "resourcequota", "none", "-n", namespace, "--subresource=status", "--type=merge",
				"-p", fmt.Sprintf(`{"status": {"hard": %s, "used": %[1]s}}`, none))
			if err := errors.Join(applyErr, err); err != nil {
				return err
			}
		}
		for n := range 12 {
			if create([]string{"a", "b"}[n%2], n, 1000) == nil {
				return errors.New("the quota let an Ingress pass")
			}
		}
		_, seconds, refusal := timed(1, 1, func(int) error { return create("default", 0, 400) })
		mib, err := peakMiB(d.Replicas[0])
		b.report("An Ingress of 400 hosts, beside two namespaces over quota with six large ones each", "1 s; 128 MiB",
			refusal == nil && seconds <= 1 && mib < 128, "%.2f s and %.0f MiB; refusal: %v", seconds, mib, refusal)
		return err
	})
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
