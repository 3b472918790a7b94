package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/internal/lists"
)

// Diff is the report of diff.
type Diff struct {
	Header
	Changes List[Change] `json:"changes"`
}

// ChangeKind is what happens to a host.
type ChangeKind string

// The values of ChangeKind. The first four fail the command.
const (
	Opens   ChangeKind = "opens"
	Moves   ChangeKind = "moves"
	Strands ChangeKind = "strands"
	// Review is a change that may let more through, and that cannot be proved to.
	Review  ChangeKind = "review"
	Adds    ChangeKind = "adds"
	Removes ChangeKind = "removes"
	Alters  ChangeKind = "changes"
)

// Fails reports whether a change of the kind fails the command.
func (k ChangeKind) Fails() bool { return k == Opens || k == Moves || k == Strands || k == Review }

// Change is a row of hosts that differs, or with no Host an object that does.
type Change struct {
	Kind ChangeKind `json:"kind"`
	Host string     `json:"host"`
	// Request is the path of the rule in question.
	Request string `json:"request,omitempty"`
	// Object is nil for a host that moves.
	Object *Object `json:"object,omitempty"`
	// Before and After say how it is guarded, or for a move whose it is. One that does not apply is empty.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Fields are the paths of those that differ in the Object. Their values may be secrets, and are never given.
	Fields []string `json:"fields,omitempty"`
}

// Sort puts what fails first.
func (d *Diff) Sort() {
	order := []ChangeKind{Opens, Moves, Strands, Review, Alters, Adds, Removes}
	slices.SortFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), slices.Compare(a.cells(), b.cells()))
	})
	d.Changes = slices.CompactFunc(d.Changes, func(a, b Change) bool { return slices.Equal(a.cells(), b.cells()) })
}

func (d *Diff) failing() (n int) {
	for _, c := range d.Changes {
		if c.Kind.Fails() {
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
	if c.Kind.Fails() {
		word = strings.ToUpper(word)
	}
	if c.Object != nil {
		object = c.Object.String()
	}
	if c.Before != "" && c.After != "" && c.Before != c.After {
		effect = c.Before + " -> " + c.After
	}
	if c.Fields != nil {
		effect = strings.TrimPrefix(effect+"; differs in "+lists.Brief(c.Fields), "; ")
	}
	return []string{word, strings.TrimSpace(c.Host + " " + c.Request), object, effect}
}

func (d *Diff) summary() string {
	switch {
	case len(d.Errors) > 0 && len(d.Changes) == 0:
		return "The two could not be compared."
	case len(d.Errors) > 0:
		return fmt.Sprintf("Not everything could be read. So far %s, %d to review.", Plural(len(d.Changes), "change"), d.failing())
	case len(d.Changes) == 0 && len(d.NotChecked) > 0:
		return "No host changes in what was checked."
	case len(d.Changes) == 0:
		return "No host changes."
	}
	return fmt.Sprintf("%s, %d to review.", Plural(len(d.Changes), "change"), d.failing())
}

func (d *Diff) text(p *printer) {
	p.table(lists.Map(d.Changes, Change.cells))
	p.notChecked(&d.Header)
	p.line("%s", d.summary())
}

// maxMarkdownRows keeps a comment on a pull request within GitHub's 65,536 characters.
const maxMarkdownRows = 100

func (d *Diff) markdown(p *printer) {
	p.line("**hostwarden:** %s", d.summary())
	if len(d.Changes) > 0 {
		p.line("\n| | Host | Object | Effect |\n|---|---|---|---|")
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
