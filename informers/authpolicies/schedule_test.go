package authpolicies

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestAStepThatIsHeldUpDoesNotWaitAfresh(t *testing.T) {
	now := time.Unix(0, 0)
	c := &controller{now: func() time.Time { return now }}
	isDue := func() bool {
		id := generated.ID{Kind: generated.Check}
		due, _ := c.schedule([]*task{{id: id, delay: c.delayLeft(id)}})
		return len(due) == 1
	}
	for second := range 4 {
		if got, want := isDue(), second == 3; got != want {
			t.Errorf("after %d s: due is %v, want %v", second, got, want)
		}
		c.schedule(nil) // a plan in which a new host's filter is missing
		now = now.Add(time.Second)
	}
}

func TestTheStatusesOfLargePoliciesAreSpreadOut(t *testing.T) {
	c := auth.NewObjects()
	for i, namespace := range []string{"a", "a", "a", "b"} {
		c.PutPolicy(&index.AuthPolicy{Meta: index.Meta{Namespace: namespace, Name: fmt.Sprint(i)}, SpecBytes: 1 << 20})
	}
	p := &pass{controller: &controller{now: time.Now}, cluster: auth.Builder{}.Build(c)}
	p.next = plan.Next(p.cluster, plan.NewStored(), nil)
	delays := lists.Map(p.statusTasks(), func(t *task) time.Duration { return t.delay.Round(time.Second) })
	if want := []time.Duration{0, time.Second, 2 * time.Second, 0}; !slices.Equal(delays, want) {
		t.Errorf("got %v, want %v", delays, want)
	}
}

func TestTheOrderOfANamespacesWrites(t *testing.T) {
	p, gateway := &pass{controller: &controller{now: time.Now}}, types.NamespacedName{Namespace: "edge", Name: "public"}
	step := func(w *generated.Wanted, stored *generated.Object) plan.Step {
		return plan.Step{ID: w.ID, Want: w, Stored: stored, Payer: "edge"}
	}
	check := func(name string) *generated.Wanted {
		return generated.NewCheck(types.NamespacedName{Namespace: "edge", Name: name}, gateway, "authorino", nil)
	}
	config := generated.PolicyConfig{Policy: &index.AuthPolicy{Meta: index.Meta{Namespace: "edge", Name: "new"}}}
	want := []plan.Step{
		step(generated.OpenConfig(gateway, nil), nil),
		step(config.Wanted(nil), nil),
		step(check("changed"), &generated.Object{}),
		{ID: check("gone").ID, Stored: &generated.Object{}, Payer: "edge"},
	}
	tasks := lists.Map(want, p.taskFor)
	slices.Reverse(tasks)
	due, _ := p.schedule(tasks)
	for i, step := range want {
		if due[i].id != step.ID {
			t.Errorf("write %d is of %s, want %s", i, due[i].id, step.ID)
		}
	}
}
