package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/hostwarden/hostwarden/internal/lists"
)

// version changes only with a change that breaks readers of the JSON.
const version = 1

// Output is a value of -o.
type Output string

// The values of Output. Every report has Text, JSON and YAML.
const (
	Text     Output = "text"
	JSON     Output = "json"
	YAML     Output = "yaml"
	GitHub   Output = "github"
	SARIF    Output = "sarif"
	Wide     Output = "wide"
	CSV      Output = "csv"
	Mermaid  Output = "mermaid"
	Markdown Output = "markdown"
)

// Format says how a report is written. The zero value is plain text.
type Format struct {
	Output Output
	// NoHeaders leaves a table nothing but its rows.
	NoHeaders bool
}

// Write writes a report to out. Its errors go to errOut, unless the format has a place for them.
func Write(r Report, format Format, out, errOut io.Writer) error {
	h := r.header()
	h.Version, h.Result = version, r.Status()
	p, aside := &printer{out: bufio.NewWriter(out)}, &printer{out: bufio.NewWriter(errOut)}
	findings, _ := r.(*Findings)
	inventory, _ := r.(*Inventory)
	diff, _ := r.(*Diff)
	_, textIsYAML := r.(interface{ isYAML() })
	var err error
	switch {
	case format.Output == JSON:
		err = p.json(r)
	case format.Output == YAML && !textIsYAML:
		var data []byte
		data, err = json.Marshal(r)
		p.yaml(data)
	case format.Output == SARIF && findings != nil:
		err = p.json(findings.sarif())
	case format.Output == GitHub && findings != nil:
		p.workflow = true
		findings.github(p)
	case format.Output == Markdown && diff != nil:
		diff.markdown(p)
	case format.Output == CSV && inventory != nil:
		inventory.csv(p, format)
		aside.remarks(h)
	case format.Output == Mermaid && inventory != nil:
		inventory.mermaid(p)
		aside.remarks(h)
	case inventory != nil && format.NoHeaders:
		inventory.table(p, format)
		aside.remarks(h)
	case inventory != nil && format.Output == Wide:
		aside.errors(h)
		inventory.table(p, format)
	default:
		aside.errors(h)
		r.text(p)
	}
	return cmp.Or(err, p.out.Flush())
}

// remarks is all of a header, for a format that has no place for it.
func (p *printer) remarks(h *Header) {
	p.notChecked(h)
	p.errors(h)
}

func (p *printer) errors(h *Header) {
	for _, e := range h.Errors {
		p.line("%s: %s", cmp.Or(position(e.File, e.Line), e.Resource, "hostwarden "+h.Command), e.Message)
	}
	_ = p.out.Flush() // the exit code still tells
}

// printer is the one way out for text, so that nothing reaches a terminal without Safe.
type printer struct {
	out    *bufio.Writer
	prefix string
	// workflow says that GitHub Actions reads the text.
	workflow bool
}

// line prints a line. Every argument but a number counts as a user's text.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		if _, isNumber := arg.(int); isNumber {
			continue
		}
		text := Safe(fmt.Sprint(arg))
		if p.workflow { // a runner takes ##[ for a command wherever it stands in a line
			text = strings.ReplaceAll(text, "##[", `##\u005b`)
		}
		args[i] = text
	}
	_, _ = p.out.WriteString(p.prefix + fmt.Sprintf(format, args...) + "\n") // Flush reports a failure
}

// table prints rows in columns, with a dash for an empty cell.
func (p *printer) table(rows [][]string) {
	columns := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := lists.Map(row, func(cell string) string { return Safe(cmp.Or(cell, "-")) })
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // Flush of p.out reports a failure
	}
	_ = columns.Flush()
}

func (p *printer) json(document any) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(string(data), "\n") {
		p.line("%s", line)
	}
	return nil
}

// userInfo stays within a string of JSON, and takes its escapes whole.
var userInfo = regexp.MustCompile(`://(?:[^/\s"\\]|\\.)*@`)

// Safe removes the user info from URLs, and escapes what a terminal would act on or hide. JSON stays
// JSON, since the escapes are its own.
func Safe(text string) string {
	if strings.Contains(text, "@") {
		text = userInfo.ReplaceAllStringFunc(text, func(found string) string {
			if found == "://git@" { // every forge's SSH user
				return found
			}
			return "://...@"
		})
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func (p *printer) notChecked(h *Header) {
	if h.Settings != nil {
		p.line("Settings: %s.", h.Settings.describe())
	}
	for _, what := range grouped(h.NotChecked) {
		p.line("Not checked: %s.", what)
	}
}

func (p *printer) footer(h *Header) {
	p.notChecked(h)
	if h.Status() == Incomplete {
		p.line("Incomplete: not everything could be read.")
	}
}

func (s *Settings) describe() string {
	text := "the defaults"
	if s.Source != "" {
		text = "from " + s.Source
	}
	if len(s.Flags) > 0 {
		text += ", with your --" + strings.Join(s.Flags, ", --")
	}
	if s.Fallback != "" {
		text += "; " + s.Fallback
	}
	return text
}
