package check

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/trace"
	"github.com/hostwarden/hostwarden/webhook"
)

func (c *checker) prepareHosts(ctx context.Context, l *offline.Loader, definitions []*offline.Definition) *job {
	h := c.Hosts
	chains := map[offline.Kind]webhook.Reviewer{}
	var plurals []string
	judges := false
	for _, k := range hosts.Kinds() {
		chains[offline.Kind(k)] = webhook.HostChain(k, h.Competition(), h, h, false)
		if h.Enforces(k) {
			plurals = append(plurals, k.Describe().Plural)
		}
		judges = judges || c.defines(offline.Kind(k))
	}
	classless := slices.DeleteFunc(slices.Clone(definitions), func(d *offline.Definition) bool { return !d.IsClassless() })
	if l != nil && judges {
		l.LoadHolders(ctx, hosts.Kinds(), h.Rules.WarnNamespaces != nil || c.defines(offline.GrantKind))
	}
	if l != nil && len(classless) > 0 {
		l.LoadOptional(ctx, offline.IngressClassKind)
	}
	h.Foresee(definitions)
	for _, d := range classless {
		c.FillClass(d)
	}
	c.omit(!c.HasLive && judges, "hosts that live "+strings.Join(plurals, ", ")+" hold (needs --cluster)")
	c.omit(!c.HasLive && judges && (c.defines(offline.GrantKind) || h.Rules.DenyUngranted), "live DomainGrants (needs --cluster)")
	var outcome hosts.Outcome
	return &job{
		chains: chains,
		listen: func(ctx context.Context) context.Context {
			outcome = hosts.Outcome{}
			return trace.Listen(ctx, func(heard hosts.Outcome) { outcome = heard })
		},
		stored: c.checkGrant,
		obstacles: func(*offline.Definition, []byte, webhook.Verdict) []report.Object {
			return c.DescribeHolders(outcome.Holders[:min(len(outcome.Holders), hosts.MaxNamed)])
		},
		finish: func() {
			c.omit(c.HasLive && judges, "pending reservations (left to the webhook)")
			c.omit(len(h.Unlabelled) > 0, h.DescribeUnlabelled())
		},
	}
}

// checkGrant refuses what the CRD's own rules would.
func (c *checker) checkGrant(d *offline.Definition, _ []byte, _ webhook.Verdict) {
	if d.Kind != offline.GrantKind {
		return
	}
	if problem := c.Hosts.Grants.Get("", d.Name).Problem; problem != "" {
		c.out.Add(report.Failure, "decode", d.Object(), problem)
		c.Hosts.Grants.Remove(types.NamespacedName{Name: d.Name})
	}
}
