package authgen

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

var seeds = flag.Uint64("seeds", 100, "how many random clusters TestInvariants tries")

// TestInvariants changes random clusters again and again. It checks after every write that no request
// gets a 404 and that none that stays covered slips past, and at rest everything else.
func TestInvariants(t *testing.T) {
	met := map[string]int{}
	for seed := range *seeds {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newTrial(t, seed, met).run() }) {
			return
		}
	}
	t.Log(met)
	for _, situation := range []string{"covered", "open", "kept through a write", "last good", index.Accepted,
		index.ReasonConflicted, index.ReasonInvalid, index.ReasonTargetNotFound, index.ReasonTargetNotAttached} {
		if met[situation] < 50 {
			t.Errorf("%q came up only %d times in all the seeds", situation, met[situation])
		}
	}
}

type trial struct {
	*simulation
	t     *testing.T
	met   map[string]int
	calls []call
}

func newTrial(t *testing.T, seed uint64, met map[string]int) *trial {
	view := &Snapshot{}
	return &trial{t: t, met: met, simulation: &simulation{
		world: &world{
			Rand: rand.New(rand.NewPCG(seed, 0)), clock: 1,
			trusted: map[string]bool{}, gateways: map[id][]modelListener{}, routes: map[id]modelRoute{}, policies: map[id]modelPolicy{},
		},
		Generator: Generator{view, Options{AllowCatchAllHost: seed%5 == 0}}, view: view, statuses: map[id]json.RawMessage{},
		configsRead: map[types.NamespacedName]*written{}, sendersRead: map[types.NamespacedName]*written{},
	}}
}

func (tr *trial) run() {
	for range 30 {
		tr.change(false)
	}
	for range 8 {
		tr.calls = some(tr.world, 150, 150, func() call {
			port := pick(tr.world, 80, 8443)
			return call{id{pick(tr.world, namespaces...), pick(tr.world, "g", "h")}, port,
				pick(tr.world, names...), pick(tr.world, 0, port, 1234), pick(tr.world, methods...), pick(tr.world, paths...)}
		})
		kept := tr.sentAndStillCovered()
		tr.afterWrite = func() {
			tr.checkNo404()
			for _, k := range kept {
				if tr.met["kept through a write"]++; !slices.Contains(tr.sentBy(k.call), k.policy.String()) {
					tr.t.Fatalf("%+v was open for a moment", k)
				}
			}
		}
		if !tr.settle() {
			tr.t.Fatalf("the writes do not end; queued are %v", tr.queue)
		}
		tr.checkAtRest()
		tr.queue = nil // what the check has queued would hide a missed event
		for range 1 + tr.IntN(4) {
			tr.change(true)
		}
	}
}

// sentBy returns the policies whose objects send a request to Authorino.
func (tr *trial) sentBy(c call) []string {
	var owners []string
	for _, sender := range tr.sendersRead {
		if sender.sends(c) {
			owners = append(owners, sender.owner())
		}
	}
	return owners
}

type coveredCall struct {
	policy id
	call   call
}

func (tr *trial) sentAndStillCovered() []coveredCall {
	var kept []coveredCall
	for _, i := range sortedIDs(tr.policies) {
		if problem := tr.Generate(tr.view.Policy(i.namespace, i.name)).Problem; problem != nil && problem.Reason != index.ReasonConflicted {
			continue
		}
		for _, c := range tr.calls {
			if tr.covers(i, c) && slices.Contains(tr.sentBy(c), i.String()) {
				kept = append(kept, coveredCall{i, c})
			}
		}
	}
	return kept
}

func (tr *trial) hostOwners() map[string]string {
	owners := map[string]string{}
	for _, config := range tr.configsRead {
		if len(config.Spec.Authentication) == 0 {
			tr.t.Fatalf("the AuthConfig of %s lets everyone in", config.owner())
		}
		for _, host := range config.Spec.Hosts {
			owners[host] = strings.TrimSpace(owners[host] + " " + config.owner())
		}
	}
	return owners
}

func (tr *trial) checkNo404() {
	owners := tr.hostOwners()
	for _, c := range tr.calls {
		if senders := tr.sentBy(c); senders != nil && authorinoFinds(owners, c) == "" {
			tr.t.Fatalf("%v send %+v, which gets a 404 among %v", senders, c, owners)
		}
	}
}

func (tr *trial) checkAtRest() {
	tr.checkNo404()
	owners := tr.hostOwners()
	for host, owner := range owners {
		if strings.Contains(owner, " ") || host == "*" && !tr.AllowCatchAllHost {
			tr.t.Fatalf("host %s is in the AuthConfigs of %s", host, owner)
		}
	}
	for _, read := range []map[types.NamespacedName]*written{tr.configsRead, tr.sendersRead} {
		for name, obj := range read {
			if namespace, policy, _ := strings.Cut(obj.owner(), "/"); tr.view.Policy(namespace, policy) == nil {
				tr.t.Fatalf("%s has outlived its policy", name)
			}
		}
	}
	for _, i := range sortedIDs(tr.policies) {
		if before := tr.statuses[i]; tr.sync(i.key()) {
			tr.t.Fatalf("no event led to %s, which was out of date; its status was\n%s\nand is\n%s", i, before, tr.statuses[i])
		}
		tr.checkPolicy(i, owners)
	}
	for _, c := range tr.calls[:20] {
		got := ""
		if judge, _ := tr.Judge(c.header()); judge != nil {
			got = judge.Policy.ID()
		}
		if want := authorinoFinds(owners, c); got != want {
			tr.t.Fatalf("Judge says %q for %s, and Authorino %q", got, c.header(), want)
		}
	}
}

func (tr *trial) checkPolicy(i id, owners map[string]string) {
	p := tr.view.Policy(i.namespace, i.name)
	result, reason := tr.Generate(p), p.Condition(index.Accepted).Reason
	if tr.met[reason]++; reason == index.ReasonInvalid && result.AuthConfig != nil {
		tr.met["last good"]++
	}
	valid := reason == index.Accepted || reason == index.ReasonConflicted
	if valid {
		for _, host := range p.Status.LastGood.Hosts {
			namespace, name, _ := strings.Cut(owners[host], "/")
			if holder := tr.policies[id{namespace, name}]; holder.created == 0 || holder.created > tr.policies[i].created {
				tr.t.Fatalf("host %s of %s is held by %q, which is not older", host, i, owners[host])
			}
		}
	}
	for _, c := range tr.calls {
		sent := slices.Contains(tr.sentBy(c), i.String())
		reaches, _ := tr.reaches(i, c.gateway, 0, c.name)
		explained := slices.ContainsFunc(result.Senders(Request{c.method, strings.ToUpper(c.header()), c.path}),
			func(s Sender) bool { return s.Gateway == c.gateway.key() })
		switch covered := tr.covers(i, c); {
		case covered && !sent && reason != index.ReasonInvalid:
			tr.t.Fatalf("%s is %s and covers %+v, which is open", i, reason, c)
		case sent && !reaches && reason != index.ReasonInvalid:
			tr.t.Fatalf("%s sends %+v, which its target does not serve", i, c)
		case sent != explained:
			tr.t.Fatalf("%s sends %+v: %t, but Senders says %t", i, c, sent, explained)
		case covered && valid:
			tr.met["covered"]++
		case !sent:
			tr.met["open"]++
		}
	}
}
