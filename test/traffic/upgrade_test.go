//go:build traffic && history

package traffic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func init() {
	buildReleases = func(ctx context.Context) (err error) {
		for _, release := range tools.Releases() {
			_, failed := release.Build(ctx)
			err = errors.Join(err, failed)
		}
		return err
	}
}

// TestUpgrade is `make upgrade-traffic`. A release gets the first step of a case in upgrades/, whose answers are those
// that the checkout must give in the end. On the way, each request gets either that answer or the release's,
// where 401 and 403 count as one.
func TestUpgrade(t *testing.T) {
	for _, release := range slices.Backward(tools.Releases()) {
		names := []string{"plain"}
		if release.Version != "0.1.0" { // it has no gateway filter
			names = append(names, "gateway-filter")
		}
		for _, name := range names {
			t.Run(release.Version+"/"+name+"/at-once", func(t *testing.T) {
				u := newUpgrade(t, release, name)
				u.run((*upgrade).atOnce)
				u.goBack()
			})
			t.Run(release.Version+"/"+name+"/killed", func(t *testing.T) { newUpgrade(t, release, name).run((*upgrade).killedAtEachWrite) })
		}
		t.Run(release.Version+"/held/at-once", func(t *testing.T) { newUpgrade(t, release, "held").run((*upgrade).untilHeld) })
	}
}

type upgrade struct {
	*caseFile
	t       *testing.T
	release cluster.Options
	// requests are the case's, each with no API key and with every one that the case has.
	requests []stack.Request
	// before and after are their answers under the release and under the checkout.
	before, after []stack.Answer
	// released has the version of each object that the release has generated.
	released map[string]string
	replica  *cluster.Replica
	// rounds counts how often all the requests have been sent.
	rounds atomic.Int64
}

func newUpgrade(t *testing.T, release tools.Release, name string) *upgrade {
	ctx := t.Context()
	u := &upgrade{caseFile: readCase(t, "upgrades/"+name+".yaml"), t: t}
	built, err := release.Build(ctx)
	e2e.Must(t, err)
	beginWithout(t)
	u.endLeadership()
	u.release = cluster.Options{Features: "auth", Binary: built.Binary, Chart: built.Chart, Values: u.values}
	e2e.Must(t, site.Install(ctx, u.release))
	e2e.Must(t, site.Provide(ctx, u.objects()))
	for _, w := range u.steps[0].writes {
		// What a release stores depends on what it has seen before.
		e2e.Must(t, w.do(ctx, true))
		if w.object.GetKind() == "AuthPolicy" {
			e2e.Must(t, site.Settle(ctx))
		}
	}
	e2e.Must(t, site.Settle(ctx))
	u.released = u.versions()

	apiKeys := map[string]bool{"": true}
	for _, s := range u.steps[0].sends {
		apiKeys[s.request.Key] = true
	}
	for _, s := range u.steps[0].sends {
		for _, key := range slices.Sorted(maps.Keys(apiKeys)) {
			if r := s.request.With(key); !slices.ContainsFunc(u.requests, func(known stack.Request) bool { return known.String() == r.String() }) {
				u.requests = append(u.requests, r)
			}
		}
	}
	return u
}

func (u *upgrade) answers() []stack.Answer {
	answers := make([]stack.Answer, len(u.requests))
	for i, r := range u.requests {
		answers[i] = site.Send(r)
	}
	return answers
}

// run replaces the release with the checkout, in the way of migrate, while requests flow.
func (u *upgrade) run(migrate func(*upgrade)) {
	t, ctx := u.t, u.t.Context()
	before, announced := u.answers(), u.audit()
	seen := make([]map[stack.Answer]bool, len(before))
	for i := range seen {
		seen[i] = map[stack.Answer]bool{}
	}
	stop := always(t, func() error {
		for i, answer := range u.answers() {
			seen[i][answer] = true
		}
		u.rounds.Add(1)
		return nil
	})

	// The checkout's chart takes the release's values, as with --reuse-values.
	opts := cluster.Options{Features: "auth", Binary: binary, Values: u.values, Proxied: true}
	objects, err := opts.Render(ctx)
	e2e.Must(t, errors.Join(err, site.Uninstall(ctx)))
	site.Hostwarden, err = site.Prepare(opts)
	e2e.Must(t, err)
	e2e.Must(t, site.Hostwarden.Install(ctx, objects))
	u.replica = site.Hostwarden.Replicas[0]
	migrate(u)
	faults := u.runStep(t, &step{sends: u.steps[0].sends, conditions: u.steps[0].conditions}, true)
	stop()

	after := u.answers()
	u.before, u.after = before, after
	for i, r := range u.requests {
		for answer := range seen[i] {
			if !alike(answer, before[i]) && !alike(answer, after[i]) {
				faults = append(faults, fmt.Sprintf("%s => %s on the way from %s to %s", r, answer, before[i], after[i]))
			}
		}
	}
	faults = append(faults, u.checkChanges(before, after, announced)...)
	t.Logf("%d requests flowed", int(u.rounds.Load())*len(u.requests))
	// A second step lets an upgrade that was held finish.
	for _, s := range u.steps[1:] {
		for _, w := range s.writes {
			e2e.Must(t, w.do(ctx, true))
		}
		e2e.Eventually(t, u.unfinished)
		faults = append(faults, u.runStep(t, &step{sends: s.sends, conditions: s.conditions}, true)...)
	}
	report(t, faults)
}

// alike takes 401 and 403 for one refusal. Which of them comes depends only on whether a scheme or a denial is met first.
func alike(a, b stack.Answer) bool { return a == b || isRefusal(a) && isRefusal(b) }

// goBack installs the release again, and takes the changelog's step. Requests may be refused meanwhile, but none may get
// further than under either version.
func (u *upgrade) goBack() {
	t, ctx := u.t, u.t.Context()
	stop := always(t, func() error {
		for i, answer := range u.answers() {
			if answer.Backend != "" && answer != u.before[i] && answer != u.after[i] {
				return fmt.Errorf("on the way back %s => %s", u.requests[i], answer)
			}
		}
		return nil
	})
	defer stop()
	e2e.Must(t, site.Install(ctx, u.release))
	e2e.Must(t, site.Settle(ctx))
	suite.DeleteCheckoutsObjects(t)
	e2e.Eventually(t, func() error {
		for i, answer := range u.answers() {
			if answer != u.before[i] {
				return fmt.Errorf("back on the release %s => %s, want %s", u.requests[i], answer, u.before[i])
			}
		}
		return nil
	})
}

// checkChanges wants audit to have named each route whose answers have changed, and only a free route to have become open.
func (u *upgrade) checkChanges(before, after []stack.Answer, announced string) (faults []string) {
	// In these cases a backend has its route's name, and a free route's name says so.
	routes := map[string]string{}
	for i, r := range u.requests {
		for _, answer := range []stack.Answer{before[i], after[i]} {
			if answer.Backend != "" {
				routes[r.With("").String()] = answer.Backend
			} else if answer.Location != "" {
				routes[r.With("").String()] = "/free-redirect"
			}
		}
	}
	for i, r := range u.requests {
		if before[i] == after[i] {
			continue
		}
		route, change := routes[r.With("").String()], fmt.Sprintf("%s has gone from %s to %s", r, before[i], after[i])
		if route == "" || !strings.Contains(announced, route+"\n") {
			faults = append(faults, fmt.Sprintf("%s, but audit has named only %q", change, announced))
		}
		if r.Key == "" && after[i].Status < http.StatusBadRequest && !strings.Contains(route, "/free-") {
			faults = append(faults, change+", but its route is not free")
		}
	}
	return faults
}

// audit returns the objects, one a line, whose answers the checkout's audit says that the upgrade will change.
func (u *upgrade) audit() (named string) {
	var findings struct {
		Findings []struct {
			Rule   string
			Object reference
		}
	}
	cli := commands{source: []string{"--kubeconfig=" + site.Kubeconfig}}
	e2e.Must(u.t, cli.run(u.t.Context(), &findings, "audit"))
	for _, finding := range findings.Findings {
		if finding.Rule == "auth-upgrade" {
			named += finding.Object.String() + "\n"
		}
	}
	return named
}

func (u *upgrade) versions() map[string]string {
	objects, err := site.Generated(u.t.Context())
	e2e.Must(u.t, err)
	versions := map[string]string{}
	for _, obj := range objects {
		// A check of 0.2.0's may have the right spec already, and then only gains a digest.
		marks := obj.GetAnnotations()
		versions[stack.ID(obj)] = fmt.Sprint(obj.GetUID(), obj.GetGeneration(), marks["hostwarden.io/digest"], marks["hostwarden.io/upgrading"])
	}
	return versions
}

// unfinished names an object that is still the release's, or halfway.
func (u *upgrade) unfinished() error {
	for id, version := range u.versions() {
		if version == u.released[id] || strings.HasSuffix(version, "true") {
			return fmt.Errorf("the upgrade has not finished with %s", id)
		}
	}
	return nil
}

func (u *upgrade) atOnce() {
	e2e.Must(u.t, u.replica.Start(u.t.Context()))
	e2e.Eventually(u.t, u.unfinished)
}

// untilHeld gives the upgrade as long as all its steps take, to go wrong in.
func (u *upgrade) untilHeld() {
	e2e.Must(u.t, u.replica.Start(u.t.Context()))
	e2e.Eventually(u.t, func() error {
		if faults := u.steps[0].checkConditions(u.t); faults != nil {
			return errors.New(faults[0])
		}
		return nil
	})
	e2e.Consistently(u.t, 8*patience, func() error {
		if u.unfinished() == nil {
			return errors.New("the upgrade was not held")
		}
		return nil
	})
}

var generatedPath = regexp.MustCompile(`/(authconfigs|authorizationpolicies|envoyfilters)(/|$)`)

// killedAtEachWrite lets each leader make one write to a generated object. Every request then meets what that has left.
func (u *upgrade) killedAtEachWrite() {
	t, ctx := u.t, u.t.Context()
	kills := 0
	for ; u.unfinished() != nil; kills++ {
		stored, writes := u.versions(), 0
		u.replica.API.Hold(func(r *http.Request) bool {
			if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || !generatedPath.MatchString(r.URL.Path) {
				return false
			}
			writes++
			return writes > 1
		})
		u.endLeadership()
		e2e.Must(t, u.replica.Launch())
		e2e.Eventually(t, func() error {
			if maps.Equal(stored, u.versions()) {
				return errors.Join(errors.New("a new leader writes nothing"), u.unfinished())
			}
			return nil
		})
		u.replica.Kill()
		e2e.Must(t, site.Settle(ctx))
		whole := u.rounds.Load() + 2
		e2e.Eventually(t, func() error {
			if u.rounds.Load() < whole {
				return errors.New("no requests flow")
			}
			return nil
		})
	}
	t.Logf("%d leaders were killed, each after one write", kills)
	u.replica.API.Hold(nil)
	u.endLeadership()
	e2e.Must(t, u.replica.Start(ctx))
}

// endLeadership spares the next leader the wait for a dead one's Lease.
func (u *upgrade) endLeadership() {
	lease := e2e.Object(u.t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: hostwarden-leader, namespace: hostwarden}}")
	if _, err := suite.Get(u.t, lease); err == nil {
		suite.Delete(u.t, lease)
	}
}
