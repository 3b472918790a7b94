package main

import (
	"errors"
	"slices"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

const (
	burstClients = 32
	// A round is this many turns of each contender. Turns are short, since the speed of a shared
	// machine drifts within seconds.
	turns      = 8
	burstSize  = 320
	serialSize = 50
)

// contender is a webhook on a control plane of its own, so that the floor does not pay for our watches.
type contender struct {
	*bench
	opts cluster.Options
	// defaults keeps the chart's own certificates.
	defaults   bool
	deployment *cluster.Deployment
	// These have one value a round. Those after perSecond are for one create, the last three in processor time.
	perSecond, medianTime, writes, apiServer, etcd, replicas samples
}

// againstRelease puts the checkout beside the latest release, each with its chart's defaults.
func againstRelease(b *bench) error {
	built, err := tools.LatestRelease().Build(b.ctx)
	if err != nil {
		return err
	}
	release := cluster.Options{Binary: built.Binary, Chart: built.Chart}
	ours1, ours3 := &contender{defaults: true}, &contender{defaults: true, opts: cluster.Options{Replicas: 3}}
	release1, release3 := &contender{defaults: true, opts: release}, &contender{defaults: true, opts: release}
	release3.opts.Replicas = 3
	if err := b.race([]*contender{ours1, release1}, []*contender{ours3, release3}); err != nil {
		return err
	}
	// Between two equal contenders the medians differ by up to this much.
	const noise = 0.05
	rate1, rate3 := ours1.perSecond.over(release1.perSecond), ours3.perSecond.over(release3.perSecond)
	wait := ours1.medianTime.over(release1.medianTime)
	b.report("Creates per second against the release's", "at least 0.95", min(rate1.median(), rate3.median()) >= 1-noise,
		"%s with one replica, %s with three", rate1, rate3)
	b.report("One client's create latency against the release's", "at most 1.05", wait.median() <= 1+noise, "%s", wait)
	total := func(c *contender) float64 {
		return 1000 * (c.apiServer.median() + c.etcd.median() + c.replicas.median())
	}
	b.inform("Processor time for a create, one replica", "%.2f ms of %.2f with the control plane's; the release, %.2f of %.2f",
		1000*ours1.replicas.median(), total(ours1), 1000*release1.replicas.median(), total(release1))
	return nil
}

// race measures the contenders that have one replica, and then those that have three.
func (b *bench) race(one, three []*contender) error {
	if err := b.withAll(one, 2*burstSize, func() error {
		if err := b.serialRounds(one); err != nil {
			return err
		}
		return b.burstRounds(one)
	}); err != nil {
		return err
	}
	return b.withAll(three, 2*burstSize, func() error { return b.burstRounds(three) })
}

func creates(b *bench) error {
	floor1, floor3 := &contender{opts: cluster.Options{Binary: b.floor}}, &contender{opts: cluster.Options{Binary: b.floor, Replicas: 3}}
	ours1, ours3 := &contender{defaults: true}, &contender{defaults: true, opts: cluster.Options{Replicas: 3}}
	// These write no ledger, and so show what is left to gain there. Three of them are not safe.
	inMemory := []string{"--reservations=memory"}
	memory1, memory3 := &contender{opts: cluster.Options{Args: inMemory}}, &contender{opts: cluster.Options{Args: inMemory, Replicas: 3}}
	one, three := []*contender{floor1, ours1, memory1}, []*contender{floor3, ours3, memory3}
	if err := b.race(one, three); err != nil {
		return err
	}
	rate := func(measure, target string, least float64, ours, floor *contender) {
		ratio := ours.perSecond.over(floor.perSecond)
		b.report(measure, target, ratio.median() >= least, "%s of the floor: %.0f against %.0f", ratio, ours.perSecond.median(), floor.perSecond.median())
	}
	rate("Creates per second, 32 clients, one replica", "at least 0.90", 0.90, ours1, floor1)
	rate("The same, three replicas", "at least 0.75", 0.75, ours3, floor3)
	b.inform("The same with no ledger", "%s with one replica, %s with three", memory1.perSecond.over(floor1.perSecond), memory3.perSecond.over(floor3.perSecond))
	latency := func(measure, target string, most float64, ours *contender) {
		ratio := ours.medianTime.over(floor1.medianTime)
		b.report(measure, target, ratio.median() <= most, "%s times the floor: %.2f ms against %.2f", ratio, 1000*ours.medianTime.median(), 1000*floor1.medianTime.median())
	}
	latency("Create latency, one client, median", "at most 1.6", 1.6, ours1)
	latency("The same, `--reservations=memory`", "at most 1.1", 1.1, memory1)
	b.report("etcd writes per create in a burst", "at most 1.25", max(ours1.writes.median(), ours3.writes.median()) <= 1.25,
		"%.2f with one replica, %.2f with three", ours1.writes.median(), ours3.writes.median())
	cost := func(measure string, of func(*contender) samples) {
		b.inform(measure, "%.2f ms; %.2f under the floor", 1000*of(ours3).median(), 1000*of(floor3).median())
	}
	cost("The API server's processor time for a create, three replicas", func(c *contender) samples { return c.apiServer })
	cost("The same for etcd", func(c *contender) samples { return c.etcd })
	cost("The same for the three replicas together", func(c *contender) samples { return c.replicas })
	return nil
}

// withAll runs measure while all the contenders are up, and warm from some creates.
func (b *bench) withAll(contenders []*contender, warmUp int, measure func() error) error {
	if len(contenders) == 0 {
		return measure()
	}
	c := contenders[0]
	return b.onNewCluster(func(own *bench) error {
		c.bench = own
		with := own.with
		if c.defaults {
			with = own.asInstalled
		}
		return with(c.opts, func(d *cluster.Deployment) error {
			c.deployment = d
			if _, _, err := own.createMany(burstClients, warmUp); err != nil {
				return err
			}
			return b.withAll(contenders[1:], warmUp, measure)
		})
	})
}

// takeTurns goes through the contenders forwards and backwards by turns, so that no drift favours one.
func takeTurns(contenders []*contender, turn func(*contender) error) error {
	order := slices.Clone(contenders)
	for range turns {
		for _, c := range order {
			if err := turn(c); err != nil {
				return err
			}
		}
		slices.Reverse(order)
	}
	return nil
}

// counters returns the totals so far that c.writes, c.apiServer, c.etcd and c.replicas are made from.
func (c *contender) counters() (totals [4]float64, err error) {
	var errs [4]error
	var replicas []*cluster.Process
	for _, r := range c.deployment.Replicas {
		replicas = append(replicas, r.Process)
	}
	apiServer, etcd := c.Processes()
	totals[0], errs[0] = c.EtcdWrites()
	totals[1], errs[1] = processorSeconds(apiServer)
	totals[2], errs[2] = processorSeconds(etcd)
	totals[3], errs[3] = processorSeconds(replicas...)
	return totals, errors.Join(errs[:]...)
}

func (b *bench) burstRounds(contenders []*contender) error {
	const perRound = turns * burstSize
	for round := range b.rounds {
		seconds := map[*contender]float64{}
		for _, c := range contenders {
			c.writes, c.apiServer, c.etcd, c.replicas = append(c.writes, 0), append(c.apiServer, 0), append(c.etcd, 0), append(c.replicas, 0)
		}
		if err := takeTurns(contenders, func(c *contender) error {
			before, beforeErr := c.counters()
			_, took, err := c.createMany(burstClients, burstSize)
			after, afterErr := c.counters()
			seconds[c] += took
			for i, perCreate := range []samples{c.writes, c.apiServer, c.etcd, c.replicas} {
				perCreate[round] += (after[i] - before[i]) / perRound
			}
			return errors.Join(beforeErr, err, afterErr)
		}); err != nil {
			return err
		}
		var rates []float64
		for _, c := range contenders {
			c.perSecond = append(c.perSecond, perRound/seconds[c])
			rates = append(rates, c.perSecond[round])
		}
		progress("  round %d: %.0f creates a second", round+1, rates)
	}
	return nil
}

func (b *bench) serialRounds(contenders []*contender) error {
	for range b.rounds {
		times := map[*contender]samples{}
		if err := takeTurns(contenders, func(c *contender) error {
			each, _, err := c.createMany(1, serialSize)
			times[c] = append(times[c], each...)
			return err
		}); err != nil {
			return err
		}
		for _, c := range contenders {
			c.medianTime = append(c.medianTime, times[c].median())
		}
	}
	return nil
}
