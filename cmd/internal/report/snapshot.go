package report

import "encoding/json"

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
