// Command gateway is the section "gateway" of make bench. It measures at a real Envoy, behind istiod and beside Authorino,
// on a Gateway with many hosts of one route each. It does so three times: with no auth, with a policy on each route, and
// with the check alone, which is the same AuthConfigs and CUSTOM policies with no EnvoyFilter and no hostwarden. Last, it
// measures beside a team that is at its limit.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/stack"
)

const (
	gateway = `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: shared, namespace: platform},
		spec: {gatewayClassName: istio, listeners: [
			{name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}]}}`
	// These take the numbers of a host and of its team.
	route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: host%[1]d, namespace: team%[2]d},
		spec: {parentRefs: [{name: shared, namespace: platform}], hostnames: [host%[1]d.corp.example],
			rules: [{backendRefs: [{name: web, port: 80}]}]}}`
	scheme = `authentication: {keys: {apiKey: {selector: {matchLabels: {key: customer, authorino.kuadrant.io/managed-by: authorino}}}}}`
	policy = `{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: host%[1]d, namespace: team%[2]d},
		spec: {targetRef: {kind: HTTPRoute, name: host%[1]d}, authScheme: {` + scheme + `}}}`
	checkByHand = `{apiVersion: authorino.kuadrant.io/v1beta3, kind: AuthConfig, metadata: {name: host%[1]d, namespace: team%[2]d},
		spec: {hosts: [host%[1]d.corp.example], ` + scheme + `}}
---
{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: host%[1]d, namespace: platform},
		spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: shared}], action: CUSTOM,
			provider: {name: kuadrant-authorization}, rules: [{to: [{operation: {hosts: [host%[1]d.corp.example]}}]}]}}`

	teams            = 20
	requestsPerRound = 2000
)

type bench struct {
	*stack.Stack
	ctx           context.Context
	hosts, rounds int
	// next is the number of the next new host.
	next int
}

// figures has the rounds of each measure, in milliseconds or, for a request, in microseconds.
type figures struct{ policy, stored, route, request samples }

func main() {
	b := &bench{ctx: context.Background()}
	flag.IntVar(&b.hosts, "hosts", 1000, "how many hosts the Gateway has")
	flag.IntVar(&b.rounds, "rounds", 5, "how often to repeat each measurement")
	flag.Parse()
	os.Exit(stack.Isolated(func(context.Context) error { return nil }, func() int {
		if err := b.run(); err != nil {
			fmt.Fprintln(os.Stderr, "gateway:", err)
			return 1
		}
		return 0
	}))
}

func (b *bench) run() (err error) {
	if b.Stack, err = stack.Start(b.ctx); err != nil {
		return err
	}
	defer b.Stop()
	b.next = b.hosts
	var bare, ours, alone, crowded figures
	for _, step := range []func() error{
		func() error { return errors.Join(b.write(gateway), b.forEachHost(route)) },
		func() error { return b.measure("no auth", &bare, "") },
		func() error { return b.Install(b.ctx, cluster.Options{}) },
		func() error { return b.forEachHost(policy) },
		func() error { return b.measure("hostwarden", &ours, policy) },
		func() error { return b.Uninstall(b.ctx) },
		func() error {
			// By name, kubectl would delete only five a second.
			_, err := b.Kubectl(b.ctx, "", "delete", "--raw", "/apis/networking.istio.io/v1alpha3/namespaces/platform/envoyfilters")
			return err
		},
		func() error { return b.measure("the check alone", &alone, checkByHand) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	ratio := ours.request.median() / alone.request.median()
	met := map[bool]string{true: "yes", false: "**no**"}
	fmt.Printf("| A policy's create to the first 401, among %d hosts | %s ms, stored after %s; a check written by hand %s | 500 ms | %s |\n",
		b.hosts, ours.policy, ours.stored, alone.policy, met[ours.policy.median() <= 500])
	fmt.Printf("| A route's create to its first answer | %s ms; the check alone %s, no auth %s | | |\n", ours.route, alone.route, bare.route)
	fmt.Printf("| Envoy's processor time a request | %s µs, or %.2f times the check alone, %s; no auth %s | 1.2 times | %s |\n",
		ours.request, ratio, alone.request, bare.request, met[ratio <= 1.2])

	if err := b.Install(b.ctx, cluster.Options{}); err != nil {
		return err
	}
	hosts, err := b.fillATeam()
	if err == nil {
		err = b.measure("a team at its limit", &crowded, policy)
	}
	if err == nil {
		fmt.Printf("| A policy's create to the first 401, beside a team that has filled its room with %d hosts | %s ms, stored after %s | 500 ms | %s |\n",
			hosts, crowded.policy, crowded.stored, met[crowded.policy.median() <= 500])
	}
	return err
}

// fillATeam gives one namespace protected routes of 16 hosts until admission refuses one, and returns how many hosts it got.
func (b *bench) fillATeam() (int, error) {
	const hostsEach, most = 16, 1000
	for i := range most {
		number := 1_000_000 + i
		var names []string
		for j := range hostsEach {
			names = append(names, fmt.Sprintf("host%d-%d.corp.example", number, j))
		}
		manifests := fmt.Sprintf(route+"\n---\n"+policy, number, teams)
		err := b.write(strings.Replace(manifests, request(number).Host, strings.Join(names, ", "), 1))
		if err != nil && strings.Contains(err.Error(), "denied the request") {
			return i * hostsEach, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("admission has let one team protect %d hosts", most*hostsEach)
}

func (b *bench) write(manifests string) error {
	objects, err := cluster.Parse("---\n" + manifests)
	return errors.Join(err, b.Provide(b.ctx, objects), b.Apply(b.ctx, objects...))
}

func (b *bench) writeFor(template string, host int) error {
	return b.write(fmt.Sprintf(template, host, host%teams))
}

func (b *bench) forEachHost(template string) error {
	for host := range b.hosts {
		if err := b.writeFor(template, host); err != nil {
			return err
		}
	}
	return nil
}

func request(host int) stack.Request {
	return stack.Request{Method: http.MethodGet, Target: "/", Host: fmt.Sprintf("host%d.corp.example", host), Port: 8080}
}

// measure takes the manifests that protect a host, or none.
func (b *bench) measure(name string, f *figures, protection string) error {
	fmt.Fprintln(os.Stderr, "Measuring with", name)
	for range b.rounds {
		host := b.next
		b.next++
		err := b.timeToAnswer(&f.route, route, host, http.StatusOK)
		if protection != "" {
			err = errors.Join(err, b.timeToProtect(f, protection, host))
		}
		if err = errors.Join(err, b.timeRequests(&f.request, protection != "")); err != nil {
			return err
		}
	}
	return nil
}

// timeToProtect also measures until the check is stored. The rest of the time is Istio's and Envoy's.
func (b *bench) timeToProtect(f *figures, template string, host int) error {
	checks := b.Dynamic.Resource(cluster.AuthorizationPolicyResource())
	list, err := checks.List(b.ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	w, err := checks.Watch(b.ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer w.Stop()
	stored := make(chan time.Time, 1)
	go func() {
		<-w.ResultChan()
		stored <- time.Now()
	}()
	if err := b.timeToAnswer(&f.policy, template, host, http.StatusUnauthorized); err != nil {
		return err
	}
	started := time.Now().Add(-time.Duration(f.policy[len(f.policy)-1]) * time.Millisecond)
	f.stored = append(f.stored, float64((<-stored).Sub(started).Milliseconds()))
	return nil
}

// timeToAnswer starts from rest, and counts from before the write.
func (b *bench) timeToAnswer(rounds *samples, template string, host, status int) error {
	if err := b.Settle(b.ctx); err != nil {
		return err
	}
	started := time.Now()
	if err := b.writeFor(template, host); err != nil {
		return err
	}
	answered := func(context.Context) (bool, error) { return b.Send(request(host)).Status == status, nil }
	if err := wait.PollUntilContextTimeout(b.ctx, 5*time.Millisecond, time.Minute, true, answered); err != nil {
		return fmt.Errorf("%s gets no %d: %w", request(host), status, err)
	}
	*rounds = append(*rounds, float64(time.Since(started).Milliseconds()))
	return nil
}

// timeRequests sends requests with a good API key to every host in turn, one at a time and on one connection.
func (b *bench) timeRequests(rounds *samples, protected bool) error {
	// An Envoy gets slower with each listener that it has replaced, which would favour what is measured first.
	b.StopProxies()
	if err := b.Settle(b.ctx); err != nil {
		return err
	}
	for host := 0; protected && host < b.hosts; host += 10 {
		if answer := b.Send(request(host)); answer.Status != http.StatusUnauthorized {
			return fmt.Errorf("%s is not protected: %s", request(host), answer)
		}
	}
	envoy := b.Envoy("platform/shared")
	before, err := processorTime(envoy)
	for i := 0; i < requestsPerRound && err == nil; i++ {
		err = b.get(request(i % b.hosts).Host)
	}
	after, afterErr := processorTime(envoy)
	*rounds = append(*rounds, float64((after-before).Microseconds())/requestsPerRound)
	return errors.Join(err, afterErr)
}

func (b *bench) get(host string) error {
	req, err := http.NewRequestWithContext(b.ctx, http.MethodGet, "http://"+b.Address(8080), nil)
	if err != nil {
		return err
	}
	req.Host, req.Header = host, http.Header{"Authorization": {"Bearer customer"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers a good API key with %s", host, resp.Status)
	}
	return errors.Join(err, resp.Body.Close())
}

// processorTime adds up the threads' own clocks, which are finer than the process's ticks.
func processorTime(p *cluster.Process) (total time.Duration, err error) {
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.PID()))
	for _, file := range files {
		var ran time.Duration
		text, readErr := os.ReadFile(file)
		_, scanErr := fmt.Sscan(string(text), &ran)
		total, err = total+ran, errors.Join(err, readErr, scanErr)
	}
	return total, err
}

type samples []float64

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s samples) String() string {
	return fmt.Sprintf("%.0f (%.0f to %.0f)", s.median(), slices.Min(s), slices.Max(s))
}
