package main

import (
	"errors"
	"slices"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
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
	// These have one value a round.
	perSecond, writes, medianTime samples
}

func creates(b *bench) error {
	floor1, floor3 := &contender{opts: cluster.Options{Binary: b.floor}}, &contender{opts: cluster.Options{Binary: b.floor, Replicas: 3}}
	ours1, ours3 := &contender{}, &contender{opts: cluster.Options{Replicas: 3}}
	// These write no ledger, and so show what is left to gain there. Three of them are not safe.
	inMemory := []string{"--reservations=memory"}
	memory1, memory3 := &contender{opts: cluster.Options{Args: inMemory}}, &contender{opts: cluster.Options{Args: inMemory, Replicas: 3}}
	if err := b.withAll([]*contender{floor1, ours1, memory1}, func() error {
		if err := b.serialRounds(floor1, ours1, memory1); err != nil {
			return err
		}
		return b.burstRounds(floor1, ours1, memory1)
	}); err != nil {
		return err
	}
	if err := b.withAll([]*contender{floor3, ours3, memory3}, func() error { return b.burstRounds(floor3, ours3, memory3) }); err != nil {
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
	return nil
}

// withAll runs measure while all the contenders are up and warm.
func (b *bench) withAll(contenders []*contender, measure func() error) error {
	if len(contenders) == 0 {
		return measure()
	}
	c := contenders[0]
	return b.onNewCluster(func(own *bench) error {
		c.bench = own
		return own.with(c.opts, func(*cluster.Deployment) error {
			if _, _, err := own.createMany(burstClients, 2*burstSize); err != nil {
				return err
			}
			return b.withAll(contenders[1:], measure)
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

func (b *bench) burstRounds(contenders ...*contender) error {
	for round := range b.rounds {
		seconds, writes := map[*contender]float64{}, map[*contender]float64{}
		if err := takeTurns(contenders, func(c *contender) error {
			before, beforeErr := c.EtcdWrites()
			_, took, err := c.createMany(burstClients, burstSize)
			after, afterErr := c.EtcdWrites()
			seconds[c] += took
			writes[c] += after - before
			return errors.Join(beforeErr, err, afterErr)
		}); err != nil {
			return err
		}
		var rates []float64
		for _, c := range contenders {
			c.perSecond, c.writes = append(c.perSecond, turns*burstSize/seconds[c]), append(c.writes, writes[c]/(turns*burstSize))
			rates = append(rates, c.perSecond[round])
		}
		progress("  round %d: %.0f creates a second", round+1, rates)
	}
	return nil
}

func (b *bench) serialRounds(contenders ...*contender) error {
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
