package report

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
			resources[note.Text] = append(resources[note.Text], note.Resource.String())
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
