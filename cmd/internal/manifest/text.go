package manifest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// textReader turns a file into UTF-8 with \n for line ends, and no byte-order marks.
type textReader struct {
	in *bufio.Reader
	// utf16 is nil for UTF-8.
	utf16 binary.ByteOrder
	// previous is the character before, as the file has it.
	previous   rune
	line, size int
	ended      bool
}

func newTextReader(file io.Reader) (*textReader, *Error) {
	t := &textReader{in: bufio.NewReader(file), previous: '\n', line: 1}
	switch start, _ := t.in.Peek(4); { // a failure comes again with the first read
	case string(start) == "\xFF\xFE\x00\x00", string(start) == "\x00\x00\xFE\xFF":
		return nil, errorAt(1, "the file is UTF-32; save it as UTF-8")
	case bytes.HasPrefix(start, []byte("\xFF\xFE")):
		t.utf16 = binary.LittleEndian
	case bytes.HasPrefix(start, []byte("\xFE\xFF")):
		t.utf16 = binary.BigEndian
	}
	return t, nil
}

// fill appends to text until that has a length, or the file has ended.
func (t *textReader) fill(text []byte, length int) ([]byte, *Error) {
	for len(text) < length {
		r, size, err := t.next()
		t.size += size
		previous := t.previous
		t.previous = r
		switch {
		case errors.Is(err, io.EOF):
			t.ended = true
			return text, nil
		case err != nil:
			return nil, unreadable(err)
		case t.size > maxFile:
			return nil, errTooLarge()
		case r == 0:
			return nil, errorAt(t.line, "the text is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8")
		case r == '\n' && previous == '\r':
		case r == '\n' || r == '\r':
			text = append(text, '\n')
			t.line++
		case r == '\uFEFF' && (previous == '\n' || previous == '\r'): // files that were joined with cat keep their marks
		case r < ' ' && r != '\t':
			return nil, errorAt(t.line, "the line holds a control character; remove it")
		default:
			text = utf8.AppendRune(text, r)
		}
	}
	return text, nil
}

// next returns a character with its size in the file, or zero where the text is damaged.
func (t *textReader) next() (r rune, size int, err error) {
	if t.utf16 == nil {
		r, size, err = t.in.ReadRune()
		if r == utf8.RuneError && size == 1 {
			r = 0
		}
		return r, size, err
	}
	units, err := t.in.Peek(4)
	if len(units) == 0 {
		return 0, 0, err
	}
	if len(units) >= 2 {
		r, size = rune(t.utf16.Uint16(units)), 2
	}
	if utf16.IsSurrogate(r) && len(units) == 4 {
		r, size = utf16.DecodeRune(r, rune(t.utf16.Uint16(units[2:]))), 4
	}
	if utf16.IsSurrogate(r) || r == utf8.RuneError && size == 4 {
		r = 0
	}
	_, err = t.in.Discard(size)
	return r, size, err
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
