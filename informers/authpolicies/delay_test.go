package authpolicies

import (
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

func TestAStepThatIsHeldUpDoesNotWaitAfresh(t *testing.T) {
	now := time.Unix(0, 0)
	c := &controller{now: func() time.Time { return now }}
	isDue := func() bool {
		id := generated.ID{Kind: generated.Check}
		due, _ := c.schedule([]task{{id: id, delay: c.delayLeft(id)}})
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
