// Package report owns the output of the commands that only read. The JSON form of its types is a public
// contract: fields and values may be added, but none is renamed, removed or given another meaning.
package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// List is a slice that is [] in JSON when it is empty, never null.
type List[T any] []T

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// Report is the answer of a command.
type Report interface {
	// Status is what the exit code follows from.
	Status() Status
	header() *Header
	text(p *printer)
}

// Status sums a report up.
type Status string

// The values of Status.
const (
	OK         Status = "ok"
	Faulty     Status = "findings"
	Incomplete Status = "incomplete"
)

// Header is what every report has. Write fills in Version and Result.
type Header struct {
	Version int    `json:"version"`
	Command string `json:"command"`
	Result  Status `json:"result"`
	// Settings is nil if only flags and defaults were in question.
	Settings *Settings `json:"settings,omitempty"`
	// Errors are what could not be read. With any, the rest of the report may be wrong.
	Errors List[Error] `json:"errors"`
	// NotChecked is what the command left out by design, or for lack of an API.
	NotChecked List[Note] `json:"notChecked"`
}

// Settings says which of the server's settings a command has worked with.
type Settings struct {
	// Source is the Deployment or the file that they come from, and empty if there is none.
	Source string `json:"source,omitempty"`
	// Fallback says why a cluster's own settings were not taken.
	Fallback string `json:"fallback,omitempty"`
	// Values has every setting by the name of its flag, and Flags names those that the command line has given.
	Values map[string]string `json:"values"`
	Flags  List[string]      `json:"flags"`
}

// HeaderOf returns the part that every report has.
func HeaderOf(r Report) *Header { return r.header() }

func (h *Header) header() *Header { return h }

// Status implements Report.
func (h *Header) Status() Status {
	if len(h.Errors) > 0 {
		return Incomplete
	}
	return OK
}

// Error is a file or a resource that could not be read.
type Error struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Resource string `json:"resource,omitempty"`
	Message  string `json:"message"`
}

// Object names an object. One from the files has a File and a Line.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	// Template is the file of a Helm chart that it was rendered from.
	Template string    `json:"template,omitempty"`
	Created  time.Time `json:"created,omitzero"`
}

func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

func (o Object) compare(other Object) int {
	return cmp.Or(cmp.Compare(o.File, other.File), cmp.Compare(o.Line, other.Line),
		cmp.Compare(o.Kind, other.Kind), cmp.Compare(o.Namespace, other.Namespace), cmp.Compare(o.Name, other.Name))
}

// Severity says whether a finding fails the command.
type Severity string

// The values of Severity.
const (
	Failure Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing that is wrong with an object.
type Finding struct {
	Severity Severity `json:"severity"`
	Rule     string   `json:"rule"`
	Object   Object   `json:"object"`
	Message  string   `json:"message"`
	// Related are the other objects at issue; for a duplicate host in an audit, all its holders.
	Related List[Object] `json:"related"`
}

// Findings is the report of check and of audit.
type Findings struct {
	Header
	Findings List[Finding] `json:"findings"`
	// Checked counts objects by kind, and Skipped by kind and group.
	Checked map[string]int `json:"checked"`
	Skipped map[string]int `json:"skipped"`
	// Strict makes a warning fail the command.
	Strict bool `json:"strict,omitempty"`
	// Generated is nil unless it was asked for.
	Generated *Generated `json:"generated,omitempty"`
}

// NewFindings returns an empty report.
func NewFindings(command string) *Findings {
	return &Findings{Header: Header{Command: command}, Checked: map[string]int{}, Skipped: map[string]int{}}
}

// Add adds a finding.
func (f *Findings) Add(severity Severity, rule string, obj Object, message string, related ...Object) {
	f.Findings = append(f.Findings, Finding{severity, rule, obj, message, related})
}

// Sort orders the findings and the builds by file, line and object.
func (f *Findings) Sort() {
	slices.SortFunc(f.Findings, func(a, b Finding) int {
		return cmp.Or(a.Object.compare(b.Object), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message))
	})
	if f.Generated != nil {
		slices.SortFunc(f.Generated.Builds, func(a, b Build) int { return a.Object.compare(b.Object) })
	}
}

// Status implements Report.
func (f *Findings) Status() Status {
	if len(f.Errors) == 0 && (f.count(Failure) > 0 || f.Strict && f.count(Warning) > 0) {
		return Faulty
	}
	return f.Header.Status()
}

func (f *Findings) count(severity Severity) int {
	n := 0
	for _, finding := range f.Findings {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

// Generated is what hostwarden would write.
type Generated struct {
	// Objects are AuthConfigs and AuthorizationPolicies.
	Objects List[json.RawMessage] `json:"objects"`
	Builds  List[Build]           `json:"builds"`
}

// Build is the Secret that a build would get, or the reason for none.
type Build struct {
	Object  Object `json:"object"`
	Secret  string `json:"secret,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Note is something that a command has not checked. In JSON it is its text.
type Note struct {
	// Forbidden says that the user may not read it, and that nothing stands in for it.
	Forbidden bool
	// Resource is what the user may not read, if that is the cause. Text then follows its name.
	Resource schema.GroupResource
	Text     string
}

func (n Note) String() string { return n.Resource.String() + n.Text }

// MarshalText implements encoding.TextMarshaler.
func (n Note) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// Omit notes something that the command has left out.
func (h *Header) Omit(what string) { h.NotChecked = append(h.NotChecked, Note{Text: what}) }

// Fail says that an object in the files cannot be read.
func (h *Header) Fail(obj Object, why string) {
	h.Errors = append(h.Errors, Error{File: obj.File, Line: obj.Line, Message: obj.String() + ": " + why})
}

// NoteOnce adds a note, unless the header has it already.
func (h *Header) NoteOnce(note Note) {
	if !slices.Contains(h.NotChecked, note) {
		h.NotChecked = append(h.NotChecked, note)
	}
}

// grouped words the notes, and makes one of those that differ only in the resource that the user may not read.
func grouped(notes []Note) []string {
	resources := map[string][]string{}
	for _, note := range notes {
		if !note.Resource.Empty() {
			name := note.Resource.Resource
			if slices.Contains(resources[note.Text], name) { // another project's namesake
				name = note.Resource.String()
			}
			resources[note.Text] = append(resources[note.Text], name)
		}
	}
	var lines []string
	for _, note := range notes {
		if note.Resource.Empty() {
			lines = append(lines, note.String())
		} else if names, pending := resources[note.Text]; pending {
			lines = append(lines, strings.Join(names, ", ")+note.Text)
			delete(resources, note.Text)
		}
	}
	return lines
}
