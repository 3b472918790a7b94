package check

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/webhook"
)

func (c *checker) prepareHosts() *job {
	h := c.Hosts
	chains := map[offline.Kind]webhook.Reviewer{}
	var plurals []string
	judges := false
	for _, k := range hosts.Kinds() {
		chains[offline.Kind(k)] = webhook.HostChain(k, h.Competition(), h, h, false)
		if h.Enforces(k) {
			plurals = append(plurals, k.Describe().Plural)
		}
		judges = judges || c.Files.Defines(offline.Kind(k))
	}
	c.omit(!c.HasLive() && judges, "hosts that live "+strings.Join(plurals, ", ")+" hold (needs --cluster)")
	c.omit(!c.HasLive() && judges && (c.Files.Defines(offline.GrantKind) || h.Rules.DenyUngranted), "live DomainGrants (needs --cluster)")
	var refused map[offline.Refused]string
	if c.Files.Defines(offline.GrantKind) {
		refused = h.AllRefused()
	}
	return &job{
		chains: chains,
		stored: c.checkGrant,
		finish: func() {
			c.omit(c.HasLive() && judges, "pending reservations (left to the webhook)")
			h.OmitUnlabelled(&c.out.Header)
			c.survey(refused)
		},
	}
}

// checkGrant refuses what the CRD's own rules would.
func (c *checker) checkGrant(d *offline.Object, _ []byte, _ webhook.Verdict) {
	if d.Kind != offline.GrantKind {
		return
	}
	if problem := c.Hosts.Grants.Get("", d.Name).Problem; problem != "" {
		c.out.Add(report.Failure, "decode", d.Describe(), problem)
		c.Hosts.Grants.Remove(types.NamespacedName{Name: d.Name})
	}
}
