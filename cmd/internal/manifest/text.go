package manifest

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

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
			return nil, errorAt(1+lineEnds(text[:at]), "the text is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8")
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
