package report

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	release "github.com/hostwarden/hostwarden/cmd/internal/version"
	"github.com/hostwarden/hostwarden/internal/lists"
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

// github writes workflow commands, which GitHub Actions shows on the lines of a pull request.
func (f *Findings) github(p *printer) {
	for _, e := range f.Errors {
		p.annotation(Failure, e.File, e.Line, "hostwarden", e.summary())
	}
	for _, finding := range f.Findings {
		p.annotation(finding.Severity, finding.Object.File, finding.Object.Line, "hostwarden "+finding.Rule, finding.summary())
	}
	f.summary(p)
}

func (p *printer) annotation(severity Severity, file string, line int, title, message string) {
	property := strings.NewReplacer("%", "%25", ",", "%2C", ":", "%3A").Replace
	var place string
	if isFile(file) {
		place = fmt.Sprintf("file=%s,line=%d,", property(repositoryPath(file)), max(line, 1))
	}
	// Line ends, which would begin a new command, are escaped as in all text.
	p.line("::%s %stitle=%s::%s", severity, place, property(title), strings.ReplaceAll(message, "%", "%25"))
}

func isFile(file string) bool { return file != "" && file != manifest.Stdin }

// summary is a finding in one line, for a format that has fields for its place and rule.
func (f Finding) summary() string {
	text := f.Object.titled() + ": " + f.Message
	const most = 5
	for _, related := range f.Related[:min(len(f.Related), most)] {
		text += "; see " + related.Described()
	}
	return text
}

func (e Error) summary() string {
	switch {
	case e.Resource != "":
		return e.Resource + ": " + e.Message
	case e.File == manifest.Stdin:
		return position(e.File, e.Line) + ": " + e.Message
	}
	return e.Message
}

// node is an object of SARIF 2.1.0, which is only written.
type node = map[string]any

// sarif returns the part that code scanning needs.
func (f *Findings) sarif() node {
	var notifications, results, rules List[node]
	for _, e := range f.Errors {
		notification := node{"level": Failure, "message": plainMessage(e.summary())}
		if isFile(e.File) {
			notification["locations"] = []node{physicalLocation(e.File, e.Line)}
		}
		notifications = append(notifications, notification)
	}
	for _, what := range f.NotChecked {
		notifications = append(notifications, node{"level": "note", "message": plainMessage("Not checked: " + what.String())})
	}
	for _, finding := range f.Findings {
		if !slices.ContainsFunc(rules, func(rule node) bool { return rule["id"] == finding.Rule }) {
			rules = append(rules, node{"id": finding.Rule})
		}
		result := node{"ruleId": finding.Rule, "level": finding.Severity, "message": plainMessage(finding.summary())}
		result["locations"] = []node{finding.Object.location()}
		related := lists.Map(finding.Related, Object.location)
		for i := range related {
			related[i]["id"], result["relatedLocations"] = i+1, related
		}
		results = append(results, result)
	}
	return node{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []node{{
		"tool":        node{"driver": node{"name": "hostwarden", "version": release.String(), "rules": rules}},
		"invocations": []node{{"executionSuccessful": len(f.Errors) == 0, "toolExecutionNotifications": notifications}},
		"results":     results,
	}}}
}

// plainMessage keeps a viewer from finding a link, [text](target), in a user's text.
func plainMessage(text string) node { return node{"text": strings.ReplaceAll(text, "](", "] (")} }

func (o Object) location() node {
	// GitHub refuses a whole upload for one result without a file, so one that has none gets the nearest thing.
	file, line := o.File, o.Line
	switch {
	case isFile(file):
	case o.Template != "":
		file, line = o.Template, 1
	case file == "":
		file = path.Join("cluster", o.Namespace, o.Kind, o.Name)
	default:
		file = "stdin"
	}
	location := physicalLocation(file, line)
	location["logicalLocations"] = []node{{"fullyQualifiedName": o.String(), "kind": "resource"}}
	return location
}

func physicalLocation(file string, line int) node {
	uri := url.URL{Path: repositoryPath(file)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme = "file"
	}
	return node{"physicalLocation": node{"artifactLocation": node{"uri": uri.String()}, "region": node{"startLine": max(line, 1)}}}
}

// repositoryPath is relative to the working folder where it can be, since CI finds a file by that.
func repositoryPath(file string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(file) {
		if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}
