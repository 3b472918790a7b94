package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
)

func (f *Findings) text(p *printer) {
	if f.Generated != nil {
		p.prefix = "# " // the whole output is then YAML
	}
	for _, finding := range f.Findings {
		p.line("%s%s: %s: %s [%s]", finding.Object.lead(), finding.Severity, finding.Object.titled(), finding.Message, finding.Rule)
		for _, related := range finding.Related {
			p.line("    %s", related.Described())
		}
	}
	if f.Generated != nil {
		for _, b := range f.Generated.Builds {
			if b.Secret == "" {
				p.line("%s%s is left unchanged: %s", b.Object.lead(), b.Object, b.Reason)
			} else {
				p.line("%s%s gets Secret %s, by the pattern %s", b.Object.lead(), b.Object, b.Secret, b.Pattern)
			}
		}
	}
	f.summary(p)
	p.prefix = ""
	if f.Generated != nil {
		for _, obj := range f.Generated.Objects {
			p.line("---")
			p.yaml(obj)
		}
	}
}

func (f *Findings) summary(p *printer) {
	p.notChecked(&f.Header)
	if len(f.Skipped) > 0 {
		p.line("Skipped %s.", tally(f.Skipped))
	}
	counts := Plural(f.count(Failure), "error") + ", " + Plural(f.count(Warning), "warning")
	if f.Status() == Faulty && f.count(Failure) == 0 {
		counts += ", which fails under --strict"
	}
	switch {
	case f.Status() == Incomplete && len(f.Checked) == 0:
		p.line("Incomplete: nothing was checked.")
	case f.Status() == Incomplete:
		p.line("Incomplete: not everything could be read. Checked %s: %s.", tally(f.Checked), counts)
	case len(f.Checked) == 0 && f.Status() == OK:
		p.line("Nothing to check: found no object that hostwarden acts on.")
	default:
		p.line("Checked %s: %s.", tally(f.Checked), counts)
	}
}

// tally words counts as "3 objects (1 Gateway, 2 Secret)".
func tally(counts map[string]int) string {
	total := 0
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		total += counts[kind]
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	if total == 0 {
		return "no object"
	}
	return fmt.Sprintf("%s (%s)", Plural(total, "object"), strings.Join(parts, ", "))
}

// Plural words a count, as in "2 errors".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// lead is the "file:line: " by which editors find an object.
func (o Object) lead() string {
	if o.File == "" {
		return ""
	}
	return position(o.File, o.Line) + ": "
}

// titled adds the template, without which a line of helm template's output says little.
func (o Object) titled() string {
	if o.Template == "" {
		return o.String()
	}
	return fmt.Sprintf("%s (from %s)", o, o.Template)
}

// Described is String with the object's place in the files, or else its age.
func (o Object) Described() string {
	switch {
	case o.File != "":
		return fmt.Sprintf("%s at %s", o.titled(), position(o.File, o.Line))
	case !o.Created.IsZero():
		return fmt.Sprintf("%s, created %s", o, o.Created.Format(time.RFC3339))
	}
	return o.String()
}

func (p *printer) yaml(data []byte) {
	var out strings.Builder
	serializer := jsonserializer.NewSerializerWithOptions(nil, nil, nil, jsonserializer.SerializerOptions{Yaml: true})
	if serializer.Encode(&runtime.Unknown{Raw: data, ContentType: runtime.ContentTypeJSON}, &out) != nil {
		out.Reset()
		out.Write(data) // JSON is YAML too
	}
	for line := range strings.Lines(out.String()) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
}
