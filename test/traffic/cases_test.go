//go:build traffic

package traffic

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// eachCase calls do with every case and its name. Those with the same values come together, to share an installation.
func eachCase(t *testing.T, do func(name string, c *caseFile)) {
	files, err := filepath.Glob("cases/*.yaml")
	e2e.Must(t, err)
	cases := map[string]*caseFile{}
	for _, file := range files {
		cases[file] = readCase(t, file)
	}
	slices.SortStableFunc(files, func(a, b string) int { return slices.Compare(cases[a].values, cases[b].values) })
	for _, file := range files {
		do(strings.TrimSuffix(filepath.Base(file), ".yaml"), cases[file])
	}
}

func TestCases(t *testing.T) {
	eachCase(t, func(name string, c *caseFile) {
		t.Run(name, func(t *testing.T) {
			begin(t, c.values...)
			report(t, c.run(t, true))
		})
	})
}

// TestWithoutHostwarden shows the harm of the writes that hostwarden refuses.
func TestWithoutHostwarden(t *testing.T) {
	eachCase(t, func(name string, c *caseFile) {
		if slices.ContainsFunc(c.steps, func(s *step) bool { return s.unguarded != nil }) {
			t.Run(name, func(t *testing.T) {
				beginWithout(t)
				report(t, c.run(t, false))
			})
		}
	})
}

func TestEachRecipeIsACase(t *testing.T) {
	var taken []string
	eachCase(t, func(_ string, c *caseFile) { taken = append(taken, c.sections...) })
	page, err := os.ReadFile(tools.Path(manual))
	e2e.Must(t, err)
	for _, section := range regexp.MustCompile(`\n##+ `).Split(string(page), -1) {
		heading, _, _ := strings.Cut(section, "\n")
		if strings.Contains(section, "\n```yaml\napiVersion:") && !slices.Contains(taken, heading) {
			t.Errorf("no case has the line \"# recipe: %s\"", heading)
		}
	}
}

// run returns the faults that a case shows, with hostwarden or without.
func (c *caseFile) run(t *testing.T, guarded bool) (faults []string) {
	e2e.Must(t, site.Provide(t.Context(), c.objects()))
	for i, s := range c.steps {
		for _, fault := range c.runStep(t, s, guarded) {
			faults = append(faults, fmt.Sprintf("step %d: %s", i+1, fault))
		}
	}
	return faults
}

func (c *caseFile) runStep(t *testing.T, s *step, guarded bool) (faults []string) {
	ctx := t.Context()
	if guarded && s.replicasDown {
		site.Hostwarden.Replicas[0].Stop()
	} else if guarded {
		e2e.Must(t, startReplicas(ctx))
	}
	for _, w := range s.writes {
		if isOurs := w.object != nil && w.object.GroupVersionKind().Group == "hostwarden.io"; guarded || !isOurs {
			faults = append(faults, lines(w.do(ctx, guarded))...)
		}
	}
	faults = append(faults, lasting(t, func() []string {
		if !guarded {
			return sendAll(s.unguarded)
		}
		return slices.Concat(sendAll(s.sends), s.checkConditions(t), c.checkCommands(ctx, s), lines(site.Validate(ctx)))
	})...)
	if site.AuthorinoExited() {
		faults = append(faults, "Authorino has exited")
		e2e.Must(t, site.RestartAuthorino(ctx))
	}
	return faults
}

// lasting lets everything settle, and returns the faults that stay. A program may pause for longer than Settle looks, as
// before a retry, so a fault counts only if it is there each of several times.
func lasting(t *testing.T, check func() []string) (faults []string) {
	t.Helper()
	for range 5 {
		e2e.Must(t, site.Settle(t.Context()))
		if faults = check(); len(faults) == 0 {
			break
		}
	}
	return faults
}

func lines(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// do makes a write, and fails if admission does not answer as the case says.
func (w write) do(ctx context.Context, guarded bool) error {
	if w.object == nil {
		_, err := site.Kubectl(ctx, "", w.kubectl...)
		return err
	}
	err := site.Write(ctx, w.object)
	switch {
	case guarded && w.refusal != "" && err == nil:
		return fmt.Errorf("%s is admitted, want a refusal with %q", stack.ID(w.object), w.refusal)
	case guarded && w.refusal != "" && strings.Contains(err.Error(), w.refusal), guarded && w.mayBeRefused, err == nil:
		return nil
	}
	// Admission goes by caches, which may not have had the write before this one.
	if err = site.Settle(ctx); err == nil {
		err = site.Write(ctx, w.object)
	}
	if err != nil || guarded && w.refusal != "" {
		return fmt.Errorf("%s gets the wrong answer from admission: %w", stack.ID(w.object), err)
	}
	return nil
}

func sendAll(sends []send) (faults []string) {
	for _, s := range sends {
		if answer := site.Send(s.request).String(); !s.matches(answer) {
			faults = append(faults, fmt.Sprintf("%.200s => %s, want %s", s.request, answer, s.want))
		}
	}
	return faults
}

func (s *step) checkConditions(t *testing.T) (faults []string) {
	for _, want := range s.conditions {
		if got := conditionOf(t, want.policy, want.kind); !regexp.MustCompile("^(?:" + want.pattern + ")").MatchString(got) {
			faults = append(faults, fmt.Sprintf("%s of %s is %q, want %s", want.kind, want.policy, got, want.pattern))
		}
	}
	return faults
}

// conditionOf returns a condition of a policy, given as namespace/name, as "STATUS REASON MESSAGE". It is empty if it is
// not about the policy's generation.
func conditionOf(t *testing.T, policy, kind string) string {
	namespace, name, _ := strings.Cut(policy, "/")
	obj, err := suite.Get(t, e2e.Object(t, "{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %s, namespace: %s}}",
		name, namespace))
	if err != nil {
		return err.Error()
	}
	stored, err := cluster.Convert[struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}](obj)
	e2e.Must(t, err)
	if c := meta.FindStatusCondition(stored.Status.Conditions, kind); c != nil && c.ObservedGeneration == obj.GetGeneration() {
		return fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message)
	}
	return ""
}

// checkCommands compares the commands, on the cluster, with what each request of a step gets without its credentials.
func (c *caseFile) checkCommands(ctx context.Context, s *step) (faults []string) {
	objects := c.objects()
	cli := commands{source: []string{"--kubeconfig=" + site.Kubeconfig}, objects: objects}
	cli.othersRefuse = slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() == "AuthorizationPolicy" || obj.GetKind() == "EnvoyFilter"
	})
	isFalse := func(want wantedCondition) bool { return strings.HasPrefix(want.pattern, "False") }
	cli.unsettled = s.replicasDown || slices.ContainsFunc(s.conditions, isFalse)
	for _, each := range s.sends {
		r := each.request.With("")
		r.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(header string) bool { return strings.HasPrefix(header, "Cookie: ") })
		faults = append(faults, cli.compare(ctx, r, site.Send(r))...)
	}
	return slices.Compact(faults)
}
