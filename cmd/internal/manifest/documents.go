package manifest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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

// readText returns a file as UTF-8 with \n for line ends, and no byte-order marks.
func readText(file io.Reader) ([]byte, *Error) {
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case err != nil:
		return nil, unreadable(err)
	case len(text) > maxFile:
		return nil, errorAt(0, "the file is larger than %d MiB; split it", maxFile>>20)
	case bytes.HasPrefix(text, []byte("\xFF\xFE")):
		text = fromUTF16(text, binary.LittleEndian)
	case bytes.HasPrefix(text, []byte("\xFE\xFF")):
		text = fromUTF16(text, binary.BigEndian)
	}
	// Files that were joined with cat keep their marks.
	for _, lineEnd := range []string{"\r\n", "\r", "\n\uFEFF"} {
		if bytes.Contains(text, []byte(lineEnd)) {
			text = bytes.ReplaceAll(text, []byte(lineEnd), []byte("\n"))
		}
	}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r == 0 || r == utf8.RuneError && size == 1:
			return nil, errorAt(1+lineEnds(text[:at]),
				"the text is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8")
		case r < ' ' && r != '\t' && r != '\n':
			return nil, errorAt(1+lineEnds(text[:at]), "the line holds a control character; remove it")
		}
		at += size
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")), nil
}

// fromUTF16 puts a zero where the text is damaged, or was already.
func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, (len(data)+1)/2)
	for i := range len(data) / 2 {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(strings.ReplaceAll(string(utf16.Decode(units)), "\uFFFD", "\x00"))
}

func lineEnds(text []byte) int { return bytes.Count(text, []byte("\n")) }

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// isBlank reports whether a line holds nothing, or only a comment.
func isBlank(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\n")
	return len(line) == 0 || line[0] == '#'
}

// startsWithWord reports whether a line begins with a word, followed by white space or nothing.
func startsWithWord(line []byte, word string) bool {
	rest, found := bytes.CutPrefix(line, []byte(word))
	return found && (len(rest) == 0 || isSpace(rest[0]))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
