package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Diff is the report of diff.
type Diff struct {
	Header
	Changes List[Change] `json:"changes"`
}

// ChangeKind is what happens to a host.
type ChangeKind string

// The values of ChangeKind. The first three fail the command.
const (
	Opens   ChangeKind = "opens"
	Moves   ChangeKind = "moves"
	Strands ChangeKind = "strands"
	Adds    ChangeKind = "adds"
	Removes ChangeKind = "removes"
	Alters  ChangeKind = "changes"
)

func (k ChangeKind) fails() bool { return k == Opens || k == Moves || k == Strands }

// Change is a row of hosts that differs.
type Change struct {
	Kind ChangeKind `json:"kind"`
	Host string     `json:"host"`
	// Request is one that loses its check, as a path or as "METHOD path".
	Request string `json:"request,omitempty"`
	// Object is nil for a host that moves.
	Object *Object `json:"object,omitempty"`
	// Before and After say how it is guarded, or for a move whose it is. One that does not apply is empty.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Sort puts what fails first.
func (d *Diff) Sort() {
	order := []ChangeKind{Opens, Moves, Strands, Alters, Adds, Removes}
	slices.SortFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), slices.Compare(a.cells(), b.cells()))
	})
	d.Changes = slices.CompactFunc(d.Changes, func(a, b Change) bool { return slices.Equal(a.cells(), b.cells()) })
}

func (d *Diff) failing() (n int) {
	for _, c := range d.Changes {
		if c.Kind.fails() {
			n++
		}
	}
	return n
}

// Status implements Report.
func (d *Diff) Status() Status {
	if len(d.Errors) == 0 && d.failing() > 0 {
		return Faulty
	}
	return d.Header.Status()
}

func (c Change) cells() []string {
	word, object, effect := string(c.Kind), "", cmp.Or(c.Before, c.After)
	if c.Kind.fails() {
		word = strings.ToUpper(word)
	}
	if c.Object != nil {
		object = c.Object.String()
	}
	if c.Before != "" && c.After != "" {
		effect = c.Before + " -> " + c.After
	}
	return []string{word, strings.TrimSpace(c.Host + " " + c.Request), object, effect}
}

func (d *Diff) summary() string {
	switch {
	case len(d.Errors) > 0:
		return "The two could not be compared."
	case len(d.Changes) == 0:
		return "No host changes."
	}
	return fmt.Sprintf("%s, %d to review.", plural(len(d.Changes), "change"), d.failing())
}

func (d *Diff) text(p *printer) {
	columns := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, c := range d.Changes {
		cells := c.cells()
		for i, cell := range cells {
			cells[i] = Safe(cmp.Or(cell, "-"))
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // Flush of p.out reports a failure
	}
	_ = columns.Flush()
	p.notChecked(&d.Header)
	p.line("%s", d.summary())
}

// maxMarkdownRows keeps a comment on a pull request within GitHub's 65,536 characters.
const maxMarkdownRows = 100

func (d *Diff) markdown(p *printer) {
	p.line("**hostwarden:** %s", d.summary())
	if len(d.Changes) > 0 {
		p.line("\n| | Host | Served by | Effect |\n|---|---|---|---|")
	}
	for _, c := range d.Changes[:min(len(d.Changes), maxMarkdownRows)] {
		cells := c.cells()
		p.line("| %s | %s | %s | %s |", cells[0], asCode(cells[1]), asCode(cells[2]), asCode(cells[3]))
	}
	if more := len(d.Changes) - maxMarkdownRows; more > 0 {
		p.line("\nAnd %d more.", more)
	}
	for _, e := range d.Errors {
		p.line("\nError: %s", asCode(e.summary()))
	}
	for _, what := range grouped(d.NotChecked) {
		p.line("\nNot checked: %s", asCode(what))
	}
}

// asCode makes a span in which Markdown finds no link, mention or end of a cell.
func asCode(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.NewReplacer("`", `\u0060`, "|", `\u007c`).Replace(text) + "`"
}
