package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// mermaid draws each class and Gateway, the objects behind it, and what guards each.
func (inv *Inventory) mermaid(p *printer) {
	p.line("flowchart LR")
	ids, drawn := map[string]string{}, map[string]bool{}
	node := func(open, label, closer string) string {
		if ids[open+label] == "" {
			ids[open+label] = "n" + strconv.Itoa(len(ids)+1)
			p.line(`  %s%s"%s"%s`, ids[open+label], open, mermaidText(label), closer)
		}
		return ids[open+label]
	}
	edge := func(from, label, to string) {
		if label != "" {
			label = `|"` + mermaidText(label) + `"|`
		}
		if line := from + " -->" + label + " " + to; !drawn[line] {
			drawn[line] = true
			p.line("  %s", line)
		}
	}
	// An object may be guarded on one host and not on another, and then its edges say which.
	guards, differs := map[Object]string{}, map[Object]bool{}
	for _, e := range inv.Hosts {
		guard := fmt.Sprint(e.Access, e.policyNames())
		differs[e.Object] = differs[e.Object] || cmp.Or(guards[e.Object], guard) != guard
		guards[e.Object] = guard
	}
	for _, e := range inv.Hosts {
		via, object := node("([", e.Via(), "])"), node("[", e.Object.String(), "]")
		edge(via, e.Host, object)
		var where string
		if differs[e.Object] {
			where = e.Host + " on " + e.Via()
		}
		for _, judge := range e.Policies {
			edge(object, where, node("{{", judge.Object.String()+": "+strings.Join(judge.Authentication, ", "), "}}"))
		}
		if e.Access != AccessChecked && e.Access != AccessAnonymous {
			edge(object, where, node("((", string(e.Access), "))"))
		}
	}
}

// mermaidText writes as an entity whatever Mermaid could take for syntax, HTML or Markdown.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range Safe(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./,:", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
