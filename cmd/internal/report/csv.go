package report

import (
	"encoding/csv"
	"regexp"
	"strings"
)

func (inv *Inventory) csv(p *printer, format Format) {
	out := csv.NewWriter(p.out)
	if !format.NoHeaders {
		_ = out.Write([]string{
			"host", "class", "gateway", "kind", "namespace", "name", "grants", "access", "policies", "authentication", "from", "problems",
		})
	}
	for _, e := range inv.Hosts {
		var gateway string
		if e.Gateway != nil {
			gateway = e.Gateway.id()
		}
		cells := []string{
			e.Host, e.Class, gateway, e.Object.Kind, e.Object.Namespace, e.Object.Name, strings.Join(e.Grants, " "),
			string(e.Access), strings.Join(e.policyNames(), " "), strings.Join(e.methods(), " "),
			e.Object.origin(), strings.Join(e.Problems, "; "),
		}
		for i, cell := range cells {
			cells[i] = asText(Safe(cell))
		}
		_ = out.Write(cells) // Flush of p.out reports a failure
	}
	out.Flush()
}

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`

var (
	// formula also looks after a semicolon, which is the separator to a spreadsheet in much of Europe.
	formula = regexp.MustCompile(`(^|;)(\s*[-=+@])`)
	value   = regexp.MustCompile(`(?i)^(\d*\.?\d+(e-?\d+)?|\d+[-./]\d+([-./]\d+)?|true|false|` +
		`(\d+-?)?` + month + `-?\d+|\d+-?` + month + `)$`)
)

// asText puts an apostrophe before what a spreadsheet would run as a formula, or turn into a number or a date.
func asText(cell string) string {
	if value.MatchString(cell) {
		return "'" + cell
	}
	return formula.ReplaceAllString(cell, "$1'$2")
}
