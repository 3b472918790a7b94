package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const (
	handoverHost   = "shop.example.com"
	handoverRounds = 15
	webService     = "---\n{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: [{port: 80}]}}"
)

// measureHandovers renames an HTTPProxy with helm again and again. Contour sets its metrics in the step
// in which it builds Envoy's configuration, so they tell for how long that lacks the host.
func measureHandovers(ctx context.Context) (err error) {
	c, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer c.Stop()
	if err := errors.Join(c.InstallCRDs(ctx, cluster.HTTPProxies), c.ApplyYAML(ctx, webService)); err != nil {
		return err
	}
	startContour, addresses, err := prepareContour(ctx, c)
	if err != nil {
		return err
	}
	metrics := addresses["http"]
	contour, err := startContour()
	if err != nil {
		return err
	}
	defer contour.Kill()
	d, err := c.Deploy(ctx, cluster.Options{Replicas: 2, Features: "fqdn"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Remove(context.WithoutCancel(ctx))) }()
	site, err := c.NewSite("default", handoverHost)
	if err != nil {
		return err
	}

	name, count := "", 0
	rename := func(others int) error {
		old := name
		count++
		name = fmt.Sprint("shop-", count)
		return site.Upgrade(ctx, name, old, others)
	}
	for _, others := range []int{0, 30} {
		if err := errors.Join(rename(others), contour.WaitFor(ctx, func() error { return served(metrics) })); err != nil {
			return err
		}
		var gaps []time.Duration
		for range handoverRounds {
			gap, err := unservedDuring(ctx, metrics, func() error { return rename(others) })
			if err != nil {
				return err
			}
			gaps = append(gaps, gap.Round(10*time.Millisecond))
		}
		slices.Sort(gaps)
		fmt.Printf("With %d other objects renamed, the host was unserved for a median of %s: %v\n", others, gaps[len(gaps)/2], gaps)
	}

	// The control: a pair that stays must show as unserved.
	third := cluster.Proxy("default", "lingering", "contour", handoverHost)
	third.SetAnnotations(map[string]string{"hostwarden.io/handover": name})
	gap, err := unservedDuring(ctx, metrics, func() error { return c.CreateProxy(ctx, third) })
	if err == nil && gap == 0 {
		err = errors.New("a pair that lingers counts as served, so the measurement proves nothing")
	}
	return err
}

func served(metrics string) error {
	resp, err := http.Get("http://" + metrics + "/metrics")
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	page, err := io.ReadAll(resp.Body)
	if err == nil && cluster.ParseMetrics(string(page)).Sum("contour_httpproxy_valid", `vhost="`+handoverHost+`"`) == 0 {
		err = errors.New("the host is not served")
	}
	return err
}

// unservedDuring polls during a change, and for two seconds after it.
func unservedDuring(ctx context.Context, metrics string, change func() error) (gap time.Duration, err error) {
	done := make(chan error, 1)
	go func() {
		err := change()
		sleep(ctx, 2*time.Second)
		done <- err
	}()
	for last := time.Now(); ; {
		select {
		case err := <-done:
			return gap, err
		case <-time.After(10 * time.Millisecond):
		}
		if served(metrics) != nil {
			gap += time.Since(last)
		}
		last = time.Now()
	}
}
