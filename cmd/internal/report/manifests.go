package report

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Grants is the report of grants. As text it is YAML for kubectl, with all else in comments.
type Grants struct {
	Header
	Grants List[Proposal] `json:"grants"`
	// Undecided are the uses of a host that no proposal settles.
	Undecided List[string] `json:"undecided"`
}

// Proposal is a DomainGrant.
type Proposal struct {
	Name       string       `json:"name"`
	Domain     string       `json:"domain"`
	Namespaces List[string] `json:"namespaces"`
	Paths      []string     `json:"paths,omitempty"`
	// Decide is what a person must look at before it is applied.
	Decide string `json:"decide,omitempty"`
}

// Manifest returns the object, as JSON.
func (g Proposal) Manifest() []byte {
	spec, _ := json.Marshal(struct { // strings cannot fail
		Domain     string   `json:"domain"`
		Namespaces []string `json:"namespaces"`
		Paths      []string `json:"paths,omitempty"`
	}{g.Domain, g.Namespaces, g.Paths})
	return fmt.Appendf(nil, `{"apiVersion":"hostwarden.io/v1alpha1","kind":"DomainGrant","metadata":{"name":%q},"spec":%s}`, g.Name, spec)
}

func (*Grants) isYAML() {}

func (g *Grants) text(p *printer) {
	p.prefix = "# "
	if g.Status() == OK {
		p.line("%s from who serves what today. Read them before you apply them.", Plural(len(g.Grants), "DomainGrant"))
	}
	for _, question := range g.Undecided {
		p.line("Decide: %s", question)
	}
	p.footer(&g.Header)
	p.prefix = ""
	for _, grant := range g.Grants {
		p.line("---")
		if grant.Decide != "" {
			what, wayOut, _ := strings.Cut(grant.Decide, "; ")
			p.line("# Decide: %s;\n#   %s.", what, wayOut)
		}
		p.yaml(grant.Manifest())
	}
}

// Snapshot is the report of snapshot. As text it is the YAML that --base reads.
type Snapshot struct {
	Header
	Objects List[json.RawMessage] `json:"objects"`
}

func (*Snapshot) isYAML() {}

func (s *Snapshot) text(p *printer) {
	p.prefix = "# "
	p.line("What hostwarden's commands need of a cluster, for --base. The objects are cut down, so never apply them.")
	p.footer(&s.Header)
	p.prefix = ""
	for _, obj := range s.Objects {
		p.line("---")
		p.yaml(obj)
	}
}
