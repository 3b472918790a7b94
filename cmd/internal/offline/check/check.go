// Package check owns the command check, which judges files as if they were applied.
package check

import (
	"cmp"
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/internal/trace"
	"github.com/hostwarden/hostwarden/webhook"
)

type checker struct {
	*offline.World
	out *report.Findings
	// jobs are those that are turned on, and judges has the one whose chain judges a kind.
	jobs   []*job
	judges map[offline.Kind]*job
	// invalid has the definitions that their CRD refuses, and says why. A rule gets the first word.
	invalid map[*offline.Object]string
	// outcome and choice are what the latest review has reported. Its message cannot say which file has an object.
	outcome hosts.Outcome
	choice  sources.Choice
	// generated is filled whether or not it is shown.
	generated report.Generated
}

// job is a job's part in one check. stored may be nil.
type job struct {
	chains map[offline.Kind]webhook.Reviewer
	// stored hears of each definition that is stored, with a zero verdict if no chain judges it.
	stored func(d *offline.Object, data []byte, v webhook.Verdict)
	// finish runs once every definition has been judged.
	finish func()
}

// Run judges the files as if they were applied, on top of what is live if that is known.
func Run(ctx context.Context, e *offline.Estate, showGenerated bool) *report.Findings {
	found := e.Files.Found
	out := &report.Findings{Header: e.LiveHeader("check"), Checked: found.Checked, Skipped: found.Skipped}
	out.Findings = slices.Clone(found.Findings)
	defer out.Sort()
	out.NotChecked = append(out.NotChecked, found.NotChecked...)
	e.Files.OmitHiddenHosts(&out.Header)
	c := &checker{World: e.LiveWorld(&out.Header), out: out, judges: map[offline.Kind]*job{}}
	if showGenerated {
		out.Generated = &c.generated
	}
	c.Hosts.Foresee(e.Files.Objects)
	definitions := c.withoutFatalFaults(lists.Map(e.Files.Objects, c.WithClass))
	c.noteRepeats(definitions)
	if c.Rules.Has(options.FQDN) {
		c.add(c.prepareHosts())
	}
	if c.Rules.Has(options.Auth) {
		c.add(c.prepareAuth())
	}
	if c.Rules.Has(options.SourceSecrets) {
		c.add(c.prepareSecrets(definitions))
	}

	// What no rule judges goes first, and then one job's objects after another's: a policy is judged
	// against the route that it will end up with.
	for _, d := range definitions {
		switch {
		case c.judges[d.Kind] != nil:
		case c.invalid[d] != "":
			c.out.Add(report.Failure, "decode", d.Describe(), c.invalid[d])
		default:
			c.admitted(d, d.Over(nil), webhook.Verdict{})
		}
	}
	for _, j := range c.jobs {
		c.admitAll(ctx, slices.DeleteFunc(slices.Clone(definitions), func(d *offline.Object) bool { return c.judges[d.Kind] != j }))
	}
	for _, j := range c.jobs {
		j.finish()
	}
	return c.out
}

func (c *checker) add(j *job) {
	c.jobs = append(c.jobs, j)
	for k := range j.chains {
		c.judges[k] = j
	}
}

// withoutFatalFaults reports and leaves out the definitions that no rule should see.
func (c *checker) withoutFatalFaults(definitions []*offline.Object) []*offline.Object {
	c.invalid = map[*offline.Object]string{}
	return slices.DeleteFunc(definitions, func(d *offline.Object) bool {
		faults := validate(d)
		if fault := cmp.Or(faults.fatal, faults.upperCase); fault != "" {
			c.out.Add(report.Failure, "decode", d.Describe(), fault)
		} else if faults.other != "" {
			c.invalid[d] = faults.other
		}
		return faults.fatal != ""
	})
}

func (c *checker) noteRepeats(definitions []*offline.Object) {
	latest := map[offline.Identity]*offline.Object{}
	for _, d := range definitions {
		if earlier := latest[d.Identity]; earlier != nil && !d.IsPlaceholder() {
			c.out.Add(report.Warning, "repeated", d.Describe(),
				"it is defined more than once, and this definition replaces the earlier one", earlier.Describe())
		}
		latest[d.Identity] = d
	}
}

// omit notes what the check leaves out, if that applies.
func (c *checker) omit(applies bool, what string) {
	if applies {
		c.out.Omit(what)
	}
}

// maxPasses bounds the retries, each of which may judge every refused object again.
const maxPasses = 32

// admitAll applies the definitions in order, and then the refused ones again for as long as that
// helps, as a GitOps controller does. So a host can move between objects, but two cannot swap theirs.
func (c *checker) admitAll(ctx context.Context, definitions []*offline.Object) {
	first := map[*offline.Object]webhook.Verdict{}
	latest := map[offline.Identity]*offline.Object{}
	for _, d := range definitions {
		latest[d.Identity] = d
	}
	for pass, progress := 1, true; len(definitions) > 0; pass++ {
		final := !progress || pass == maxPasses
		progress = false
		var refused []*offline.Object
		for _, d := range definitions {
			old := c.Stored[d.Identity]
			data := d.Over(old)
			v := c.review(ctx, d, data, old)
			earlier, retried := first[d]
			switch {
			case v.Refusal == nil:
				progress = progress || old != nil // only an update can free something
				c.admitted(d, data, v)
				if retried {
					c.out.Add(report.Warning, "order", d.Describe(),
						"it is refused until a later object is applied, so put it after that one or apply twice: "+earlier.Refusal.Message)
				}
			case final || latest[d.Identity] != d:
				obstacles := c.outcome.Holders[:min(len(c.outcome.Holders), hosts.MaxNamed)]
				c.out.Add(report.Failure, v.Rule, d.Describe(), v.Refusal.Message, c.DescribeHolders(obstacles)...)
				c.warn(d, v)
			default:
				refused = append(refused, d)
				if !retried {
					first[d] = v
				}
			}
		}
		definitions = refused
	}
}

func (c *checker) review(ctx context.Context, d *offline.Object, data, old []byte) webhook.Verdict {
	req := &admissionv1.AdmissionRequest{Operation: admissionv1.Create, Namespace: d.Namespace, Name: d.Name,
		Object: runtime.RawExtension{Raw: data}}
	if old != nil {
		req.Operation, req.OldObject.Raw = admissionv1.Update, old
	}
	c.outcome, c.choice = hosts.Outcome{}, sources.Choice{}
	ctx = trace.Listen(ctx, func(heard hosts.Outcome) { c.outcome = heard })
	ctx = trace.Listen(ctx, func(heard sources.Choice) { c.choice = heard })
	v := c.judges[d.Kind].chains[d.Kind].Review(ctx, req)
	if problem := c.invalid[d]; problem != "" && (v.Refusal == nil || v.Rule == "decode") {
		return webhook.Verdict{Rule: "decode", Refusal: &metav1.Status{Message: problem}}
	}
	if v.Rule == "decode" {
		return webhook.Verdict{} // storing it fails too, and names the field as the file has it
	}
	return v
}

func (c *checker) admitted(d *offline.Object, data []byte, v webhook.Verdict) {
	c.warn(d, v)
	if err := c.Put(d, data); err != nil {
		c.out.Add(report.Failure, "decode", d.Describe(), err.Error())
		return
	}
	for _, j := range c.jobs {
		if j.stored != nil {
			j.stored(d, data, v)
		}
	}
}

func (c *checker) warn(d *offline.Object, v webhook.Verdict) {
	for _, warning := range v.Warnings {
		c.out.Add(report.Warning, "admission", d.Describe(), warning)
	}
}
