package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// oddSpace finds a non-breaking space where YAML needs a plain one. A page in a browser leaves those.
var oddSpace = regexp.MustCompile(`(?m)^[ -]*([\w./-]+: *)?\x{A0}`)

// toJSON converts a YAML document. To the parser a non-breaking space is a letter, so one in the place of
// a plain space may give an error about something else, or silently another object.
func (d document) toJSON() ([]byte, *Error) {
	data, problem := d.convert()
	if !bytes.Contains(d.text, []byte("\u00A0")) {
		return data, problem
	}
	at := oddSpace.FindIndex(d.text)
	if at == nil {
		return data, problem
	}
	mended := d
	mended.text = bytes.ReplaceAll(d.text, []byte("\u00A0"), []byte(" "))
	meant, stillBroken := mended.convert()
	unspaced := strings.NewReplacer(" ", "", "\u00A0", "", `\n`, "").Replace
	if stillBroken == nil && unspaced(string(meant)) != unspaced(string(data)) {
		return nil, errorAt(d.lineAt(at[0]), "invalid YAML: the line holds a non-breaking space (U+00A0); replace each with a plain space")
	}
	return data, problem
}

// convert uses the parser that kubectl uses.
func (d document) convert() ([]byte, *Error) {
	if line := d.secondObject(); line > 0 {
		return nil, errorAt(line, "a second object begins here and would overwrite the one above; put --- between them%s", d.templateHint())
	}
	if marksIn(d.text) > maxMarks {
		return nil, errorAt(d.line, "the document may hold more than %d values; split it, or write it as JSON", maxMarks)
	}
	if d.growth > maxExpansion {
		return nil, errorAt(d.line, tooManyAliases)
	}
	// The parser stops without a word at the end of the first node, unless that is a map at the left
	// margin. Anything else goes under a key, where what follows it is an error.
	wrapped := d.text[0] < 'a' || d.text[0] > 'z'
	text, first := d.text, d.line
	if wrapped {
		text, first = slices.Concat([]byte("d:\n "), bytes.ReplaceAll(d.text, []byte("\n"), []byte("\n "))), d.line-1
	}
	data, err := yaml.ToJSON(text)
	switch {
	case err != nil && d.notJSON != nil:
		return nil, d.notJSON
	case err != nil:
		return nil, d.explain(err, first)
	case d.growth > 0 && len(data) > maxDocument:
		return nil, errorAt(d.line, tooManyAliases)
	case !wrapped:
		return data, nil
	}
	var wrapper map[string]json.RawMessage
	if json.Unmarshal(data, &wrapper) != nil || len(wrapper) != 1 {
		return nil, errorAt(d.line, "invalid YAML: the document holds a Unicode line separator; use plain line ends")
	}
	return wrapper["d"], nil
}

// maxMarks bounds the parser's memory, which is some 500 bytes for each value however short.
const maxMarks = 500_000

// marksIn counts the characters that can begin a value. It errs upwards, since it also counts those in strings.
func marksIn(text []byte) int {
	marks := 0
	for _, mark := range []string{",", "{", "[", ":", "?", "- ", "-\n"} {
		marks += bytes.Count(text, []byte(mark))
	}
	return marks
}

// secondObject returns the line at which apiVersion or kind is set again, or 0. Strict decoding would
// find that too, but it also refuses a key that overrides one from <<, which is sound YAML.
func (d document) secondObject() int {
	seen, number := map[string]bool{}, d.line
	for line := range bytes.Lines(d.text) {
		for _, key := range []string{"apiVersion:", "kind:"} {
			if startsWithWord(line, key) {
				if seen[key] {
					return number
				}
				seen[key] = true
			}
		}
		number++
	}
	return 0
}

const tooManyAliases = "the document's aliases expand beyond 3 MiB, or nest too much"

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// fixedProblem matches the parser's messages that quote nothing.
	fixedProblem = regexp.MustCompile(
		`^(did not find|could not find|found|mapping|block sequence|map merge|control characters|exceeded max depth) [^\n]*$`)
	// grammarProblem matches those for which it counts lines from 0.
	grammarProblem = regexp.MustCompile(`^(did not find expected (key|node content|'-'|',')|found undefined tag)`)
	badAnchor      = regexp.MustCompile(`^(?:unknown )?anchor '(.*)' (?:referenced|value contains itself)`)
)

// explain rewords the parser's error, whose line 1 is the file's line first.
func (d document) explain(err error, first int) *Error {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, problem := d.line, parts[2]
	if n, err := strconv.Atoi(parts[1]); err == nil {
		line = first + n - 1
		if grammarProblem.MatchString(problem) {
			line++
		}
		line = min(max(line, d.line), d.lineAt(len(d.text)-1))
	}
	anchor, template := badAnchor.FindStringSubmatch(problem), bytes.Index(d.text, []byte("{{"))
	switch {
	case bytes.HasPrefix(d.text, []byte("```")):
		return errorAt(d.line, "invalid YAML: the line is a fence of Markdown; remove it, and the one at the end")
	case bytes.HasPrefix(d.text, []byte("//")):
		return errorAt(d.line, "invalid YAML: neither YAML nor JSON has comments with //; remove the line")
	case strings.Contains(problem, "excessive aliasing"):
		return errorAt(d.line, tooManyAliases)
	case anchor != nil:
		return errorAt(d.lineAt(bytes.Index(d.text, []byte("*"+anchor[1]))),
			"invalid YAML: an alias has no complete anchor before it in its document; quote a value that begins with *")
	case d.tabNear(line) > 0:
		return errorAt(d.tabNear(line), "invalid YAML: the line is indented with a tab; use spaces")
	case fixedProblem.MatchString(problem):
	case strings.Contains(problem, "map key"):
		line, problem = d.lineAt(template), "a key is not a string"
	default:
		problem = "a value does not fit its tag, or has no form in JSON"
	}
	return errorAt(line, "invalid YAML: %s%s", problem, d.templateHint())
}

// tabNear returns the line of an error, or the next, if its indentation has a tab. Otherwise it returns 0.
func (d document) tabNear(errorLine int) int {
	number := d.line
	for line := range bytes.Lines(d.text) {
		indentation := line[:len(line)-len(bytes.TrimLeft(line, " \t-"))]
		if (number == errorLine || number == errorLine+1) && bytes.ContainsRune(indentation, '\t') {
			return number
		}
		number++
	}
	return 0
}

func (d document) templateHint() string {
	if !bytes.Contains(d.text, []byte("{{")) {
		return ""
	}
	return "; if this is a template, render it first, as with helm template"
}

// lineAt takes a negative offset for the start.
func (d document) lineAt(offset int) int { return d.line + lineEnds(d.text[:max(offset, 0)]) }

// maxExpansion is the most that the parser may be asked to build. It is far above maxDocument because
// the estimate errs upwards; the exact size is checked afterwards.
const maxExpansion = 16 * maxDocument

var anchorOrAlias = regexp.MustCompile(`(?:^|[\s\[{,:?])([&*])([\w-]+)`)

// asLongAsInJSON pads the characters that JSON escapes.
var asLongAsInJSON = strings.NewReplacer("<", "xxxxxx", ">", "xxxxxx", `\`, "xxxxx", "&&", "xxxxxxxxxxxx")

// aliasGrowth estimates how many bytes aliases add to a document, up to just over maxExpansion. The
// parser bounds the nodes that they add but not the bytes, so one long string that is repeated often
// would fill the memory before anything could measure it.
//
// An anchor counts for all the text up to its first alias, and for what aliases add below it by indentation.
func aliasGrowth(text []byte) int {
	if bytes.IndexByte(text, '&') < 0 || bytes.IndexByte(text, '*') < 0 {
		return 0
	}
	text = []byte(asLongAsInJSON.Replace(string(text)))
	type anchor struct{ offset, depth, addedBefore, nested, size int }
	var open []*anchor
	anchors, offset, added := map[string]*anchor{}, 0, 0
	for line := range bytes.Lines(text) {
		depth := 2 * indentOf(line)
		if startsWithWord(line[depth/2:], "-") {
			depth++ // the items of a sequence may stand right under its key
		}
		for last := len(open) - 1; last >= 0 && depth <= open[last].depth && !isBlank(line); last-- {
			open[last].nested, open = added-open[last].addedBefore, open[:last]
		}
		for _, at := range anchorOrAlias.FindAllSubmatchIndex(line, -1) {
			name := string(line[at[4]:at[5]])
			switch a := anchors[name]; {
			case line[at[2]] == '&':
				anchors[name] = &anchor{offset: offset + at[1], depth: depth, addedBefore: added, nested: -1}
				open = append(open, anchors[name])
			case a != nil:
				if a.nested < 0 {
					a.nested = added - a.addedBefore
				}
				if a.size == 0 {
					a.size = offset + at[2] - a.offset + a.nested
				}
				added += a.size
				if added > maxExpansion {
					return added
				}
			}
		}
		offset += len(line)
	}
	return added
}
