package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// document is a YAML document or a JSON value, from its first line of content.
type document struct {
	line   int
	text   []byte
	isJSON bool
	// template is what a "# Source:" comment above it says.
	template string
	// notJSON is set for a text that begins like JSON and is none. It may yet be YAML.
	notJSON *Error
	// growth is what its aliases may add.
	growth int
}

// splitter cuts a file into documents.
type splitter struct {
	// rest is what is not yet cut off, and line is its first.
	rest []byte
	line int
	// template is that of the YAML document at hand, and inStream says that this has begun with a JSON value.
	template string
	inStream bool
	// midLine says that rest does not begin a line.
	midLine bool
	// markers and documents are counted apart, since a document need not have a marker, nor a marker a document.
	markers, documents int
}

// next returns the next document that is not empty, or one with no text at the end of the file.
func (s *splitter) next() (document, *Error) {
	for {
		content := bytes.TrimLeft(s.rest, " \t")
		switch {
		case len(s.rest) == 0:
			return document{}, nil
		case max(s.markers, s.documents) > maxDocuments:
			return document{}, errorAt(s.line, "up to here the file has more than %d documents, empty ones too; split it", maxDocuments)
		case !s.midLine && isMarker(s.rest):
			s.markers++
			s.template, s.inStream = "", false
			s.cut(len(s.rest) - len(bytes.TrimLeft(s.rest[3:], " \t")))
		case len(content) == 0 || content[0] == '\n' || content[0] == '#' || !s.inStream && startsWithWord(s.rest, "%YAML"):
			line, _, _ := bytes.Cut(s.rest, []byte("\n"))
			if name, found := bytes.CutPrefix(line, []byte("# Source: ")); found && !s.inStream {
				s.template = string(bytes.TrimSpace(name))
			}
			s.cut(min(len(line)+1, len(s.rest)))
		default:
			s.documents++
			return s.cutDocument(len(s.rest) - len(content))
		}
	}
}

// isMarker finds --- and ..., which end a document wherever they begin a line.
func isMarker(line []byte) bool { return startsWithWord(line, "---") || startsWithWord(line, "...") }

func (s *splitter) cut(n int) {
	s.line += lineEnds(s.rest[:n])
	s.midLine, s.rest = s.rest[n-1] != '\n', s.rest[n:]
}

const tooLarge = "the document is larger than 3 MiB; if it is a list, give its items as separate documents"

// cutDocument takes a JSON value after some indentation, or failing that all up to the next marker as YAML.
func (s *splitter) cutDocument(indent int) (document, *Error) {
	d := document{line: s.line, text: s.rest[indent:min(len(s.rest), indent+maxDocument+1)], template: s.template}
	if value, problem := d.leadingJSON(); problem == nil && len(value) <= maxDocument {
		d.text, d.isJSON, s.inStream = value, true, true
		s.cut(indent + len(value))
		return d, nil
	}
	end := 0
	for line := range bytes.Lines(s.rest) {
		if end > 0 && isMarker(line) {
			break
		}
		end += len(line)
	}
	if end > maxDocument {
		return document{}, errorAt(d.line, tooLarge)
	}
	d.text = s.rest[indent:end]
	if s.inStream || looksLikeJSON(d.text) {
		_, d.notJSON = d.leadingJSON()
	}
	if s.inStream {
		return document{}, d.notJSON
	}
	d.text = s.rest[:end]
	s.cut(end)
	return d, nil
}

func looksLikeJSON(text []byte) bool {
	return text[0] != '"' && bytes.HasPrefix(bytes.TrimLeft(text, "{[ \t\n"), []byte(`"`))
}

func (d document) leadingJSON() ([]byte, *Error) {
	if d.text[0] != '{' && d.text[0] != '[' {
		return nil, errorAt(d.line, "this is not the start of a JSON object; separate documents of YAML with ---")
	}
	decoder := json.NewDecoder(bytes.NewReader(d.text))
	err := decoder.Decode(&json.RawMessage{})
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errorAt(d.line, "the JSON that begins here is cut short")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := min(max(int(syntax.Offset)-1, 0), len(d.text))
		return nil, errorAt(d.line+lineEnds(d.text[:at]), "invalid JSON at byte %d of the line", at-bytes.LastIndexByte(d.text[:at], '\n'))
	}
	return d.text[:decoder.InputOffset()], nil
}
