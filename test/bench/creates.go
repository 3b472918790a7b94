package main

import (
	"slices"

	"github.com/hostwarden/hostwarden/test/cluster"
)

const (
	burstClients = 32
	burstSize    = 2000
	serialSize   = 300
)

// contender is a webhook deployment, and what was measured on it.
type contender struct {
	opts                          cluster.Options
	burst, serial                 bool
	perSecond, writes, medianTime samples
}

func creates(b *bench) error {
	floor1 := &contender{opts: cluster.Options{Binary: b.floor}, burst: true, serial: true}
	floor3 := &contender{opts: cluster.Options{Binary: b.floor, Replicas: 3}, burst: true}
	ours1 := &contender{burst: true, serial: true}
	ours3 := &contender{opts: cluster.Options{Replicas: 3}, burst: true}
	memory := &contender{opts: cluster.Options{Args: []string{"--reservations=memory"}}, serial: true}
	if _, _, err := b.createMany(burstClients, burstSize); err != nil { // it warms the API server up
		return err
	}
	order := []*contender{memory, floor1, ours1, floor3, ours3}
	for round := range b.rounds {
		for _, c := range order {
			if err := b.with(c.opts, func(*cluster.Deployment) error { return c.measure(b) }); err != nil {
				return err
			}
		}
		progress("  round %d: floor %.0f/s, ours %.0f/s; three replicas: floor %.0f/s, ours %.0f/s", round+1,
			floor1.perSecond[round], ours1.perSecond[round], floor3.perSecond[round], ours3.perSecond[round])
		slices.Reverse(order) // the store grows, which must not always be to the cost of the same side
	}

	rate := func(measure, target string, least float64, ours, floor *contender) {
		ratio := ours.perSecond.over(floor.perSecond)
		b.report(measure, target, ratio.median() >= least, "%s of the floor: %.0f against %.0f", ratio, ours.perSecond.median(), floor.perSecond.median())
	}
	rate("Creates per second, 32 clients, one replica", "at least 0.90", 0.90, ours1, floor1)
	rate("The same, three replicas", "at least 0.75", 0.75, ours3, floor3)
	latency := func(measure, target string, most float64, ours *contender) {
		ratio := ours.medianTime.over(floor1.medianTime)
		b.report(measure, target, ratio.median() <= most, "%s times the floor: %.2f ms against %.2f", ratio, 1000*ours.medianTime.median(), 1000*floor1.medianTime.median())
	}
	latency("Create latency, one client, median", "at most 1.6", 1.6, ours1)
	latency("The same, `--reservations=memory`", "at most 1.1", 1.1, memory)
	b.report("etcd writes per create in a burst", "at most 1.25", max(ours1.writes.median(), ours3.writes.median()) <= 1.25,
		"%.2f with one replica, %.2f with three", ours1.writes.median(), ours3.writes.median())
	return nil
}

func (c *contender) measure(b *bench) error {
	if _, _, err := b.createMany(burstClients, 200); err != nil { // it opens the connections
		return err
	}
	if c.burst {
		before, err := b.EtcdWrites()
		if err != nil {
			return err
		}
		_, seconds, err := b.createMany(burstClients, burstSize)
		if err != nil {
			return err
		}
		after, err := b.EtcdWrites()
		if err != nil {
			return err
		}
		c.perSecond, c.writes = append(c.perSecond, burstSize/seconds), append(c.writes, (after-before)/burstSize)
	}
	if c.serial {
		each, _, err := b.createMany(1, serialSize)
		c.medianTime = append(c.medianTime, each.median())
		return err
	}
	return nil
}
