package offline

import (
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/domains"
)

// AddGrantFaults reports what keeps some grants from doing what they seem to.
func (w *World) AddGrantFaults(out *report.Findings, grants []*domains.Grant) {
	for _, g := range grants {
		for _, name := range g.Namespaces {
			if w.LacksNamespace(name) {
				out.Add(report.Warning, "domain", w.Describe(GrantKind, &g.Meta),
					fmt.Sprintf("namespace %q does not exist, and whoever creates it gets the domain; correct the name, or create it",
						name))
			}
		}
	}
}

// Refused is a host that the grants do not allow an object to have.
type Refused struct {
	Object Identity
	Host   string
}

// AllRefused returns why, for each such host.
func (h *HostSet) AllRefused() map[Refused]string {
	refused := map[Refused]string{}
	for _, o := range h.All() {
		for host, why := range h.Refusals(o) {
			refused[Refused{Identity{Kind(o.Kind), o.Namespace, o.Name}, host}] = why
		}
	}
	return refused
}
