package inventory

import (
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// includedRows has one for each HTTPProxy that serves a part of a root's host.
func (s *surveyor) includedRows(root *hosts.Object, host string) (rows []report.Exposure) {
	if root.Kind != hosts.HTTPProxy {
		return nil
	}
	inclusion := s.Hosts.Inclusion(root)
	for _, name := range inclusion.Missing {
		s.missing = append(s.missing, name.String())
	}
	for _, o := range inclusion.Included {
		row := s.row(s.DescribeHolder(o), nil, host)
		row.Class, row.IncludedBy = root.Class, new(s.DescribeHolder(root))
		rows = append(rows, row)
		s.included.Insert(o)
	}
	return rows
}

// omitUnrooted names the two halves of an include of which only one was read.
func (s *surveyor) omitUnrooted(out *report.Header) {
	var unrooted []string
	for _, o := range s.Hosts.Objects[hosts.HTTPProxy].All() {
		if len(o.Hosts) == 0 && !s.included.Has(o) {
			unrooted = append(unrooted, o.ID())
		}
	}
	if unrooted != nil {
		out.Omit("the hosts of HTTPProxy " + lists.Brief(lists.Set(unrooted)) + ", which no root that was read includes")
	}
	if s.missing != nil {
		out.Omit("HTTPProxy " + lists.Brief(lists.Set(s.missing)) + ", which a root includes, and which was not found")
	}
}
