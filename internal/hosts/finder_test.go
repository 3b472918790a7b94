package hosts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// countingIndex has some objects, of which those with two hosts are large, and counts how often it returns one.
func countingIndex(rules Rules, stored []*Object, returned *int) Index {
	where := func(wanted func(*Object) bool) []*Object {
		found := slices.DeleteFunc(slices.Clone(stored), func(o *Object) bool { return !wanted(o) })
		*returned += len(found)
		return found
	}
	return Index{
		Naming: func(host string) []*Object {
			return where(func(o *Object) bool { return len(o.Hosts) < 2 && o.HasHost(host) })
		},
		Large: func() []*Object { return where(func(o *Object) bool { return len(o.Hosts) >= 2 }) },
		Listening: func(host string) (parents []Parent) {
			for parent := range testParents {
				if slices.Contains(ListenerHosts(rules.Cluster.Listeners(parent)), host) {
					parents = append(parents, parent)
				}
			}
			return parents
		},
		Inheriting: func(parent Parent) []*Object {
			return where(func(o *Object) bool { return slices.Contains(rules.InheritsFrom(o), parent) })
		},
	}
}

func TestTheFinderMissesNoRival(t *testing.T) {
	rules := testRules(t)
	var objects []*Object
	for _, namespace := range []string{"team", "out", "g"} {
		objects = append(objects, decode(t, rules, Ingress, namespace, "", "ingressClassName: a, rules: [{host: c.test}, {host: a.test}]"))
		for _, names := range []string{"", "a.test", `"*.test"`, "set.test, c.test"} {
			for _, parents := range []string{
				"{name: edge, namespace: g}", "{name: contour}",
				"{name: edge, namespace: g, sectionName: b}, {kind: ListenerSet, name: set}",
			} {
				objects = append(objects, decode(t, rules, HTTPRoute, namespace, "", "hostnames: ["+names+"], parentRefs: ["+parents+"]"))
			}
		}
	}
	for i, o := range objects {
		o.Name = fmt.Sprint("o", i)
	}
	refused := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		order := random.Perm(len(objects))
		taker, stored := objects[order[0]], []*Object{objects[order[1]], objects[order[2]], objects[order[3]]}
		want := Want{Object: taker, Keys: rules.Keys(taker)}
		got, all := rules.Judge(want, countingIndex(rules, stored, new(int))), rules.Judge(want, indexOf(stored))
		if got.Key != all.Key || !slices.Equal(got.Holders, all.Holders) {
			t.Fatalf("seed %d: by the index %+v, and by every object %+v", seed, got, all)
		}
		if !got.Admitted() {
			refused++
		}
	}
	if refused < 200 || refused > 1800 {
		t.Errorf("with %d refusals this proves little", refused)
	}
}

func TestAJudgementReadsALargeObjectOnce(t *testing.T) {
	const count = 200
	rules, names := testRules(t), make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%03d.test", i)
	}
	taker, returned := &Object{Kind: Ingress, Class: "a", Hosts: names}, 0
	stored := countingIndex(rules, slices.Repeat([]*Object{taker}, count), &returned)
	if outcome := rules.Judge(Want{Object: taker, Keys: rules.Keys(taker)}, stored); !outcome.Admitted() || returned != count {
		t.Errorf("it read %d objects, and found %+v", returned, outcome)
	}
}
