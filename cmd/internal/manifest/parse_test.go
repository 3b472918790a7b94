package manifest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func everything(metav1.TypeMeta) bool { return true }

func parseAll(data []byte) ([]Object, *Error) {
	found, problem := parse(bytes.NewReader(data), everything, fileLimits())
	return found.objects, problem
}

const byteOrderMark = "\uFEFF"

const twoObjects = "# \U0001F600\nkind: A\n---\nkind: B\n"

// readable maps a text to the line and kind of each of its objects.
func readable() map[string]string {
	return map[string]string{
		"":                                   "",
		"# nothing\n---\n\n---\nnull\n---\n": "",
		twoObjects:                           "2:A 4:B",
		strings.ReplaceAll(twoObjects, "\n", "\r\n"):                      "2:A 4:B",
		strings.ReplaceAll(twoObjects, "\n", "\r"):                        "2:A 4:B",
		byteOrderMark + twoObjects + byteOrderMark + "---\nkind: C":       "2:A 4:B 6:C",
		toUTF16(byteOrderMark+twoObjects, binary.LittleEndian):            "2:A 4:B",
		toUTF16(byteOrderMark+twoObjects, binary.BigEndian):               "2:A 4:B",
		"---\n# Source: chart/a.yaml\n\nkind: A\n--- # b\nkind: B\n---\n": "4:A 6:B",
		"%YAML 1.2\n---\nkind: A\n...\nkind: B\n...\n--- {kind: C}":       "3:A 5:B 7:C",
		"kind: A\ntext: |\n  ---\n  kind: B\n---x: y":                     "1:A",
		"  kind: A\n  text: |\n    a\n":                                   "1:A",
		"base: &b {kind: A}\n<<: *b\nkind: B":                             "1:B",
		"kind: A\ntext: |\n  a:\u00A0b\n  \u00A0c\n  \td":                 "1:A",
		"\"kind\": A":                              "1:A",
		"{kind: A} # flow style":                   "1:A",
		"{\"kind\": \"A\", other: yaml}":           "1:A",
		"Kind: A\n---\nplain text\n---\nkind: [5]": "1: 3: 5:",
		"{\"kind\": \"A\"}{\"kind\":\"B\"}\n\n{\n\t\"kind\": \"C\"\n} # c":                                 "1:A 1:B 3:C",
		"# c\n{\"kind\": \"A\"}\n---\nkind: B":                                                             "2:A 4:B",
		"[\n{\"kind\": \"A\"},\n\n{\"kind\": \"B\"}]":                                                      "2:A 4:B",
		"kind: list\nitems:\n- kind: A":                                                                    "3:A",
		"- kind: A\n- kind: B":                                                                             "1:A 2:B",
		"other:\n- x\nitems:\n- kind: A\n  list:\n  - x\n# c\n- kind: B\nkind: List":                       "4:A 8:B",
		"kind: List\nitems:\n  - kind: List\n    items: [{kind: A}, {kind: B}]\n  - null\n  - kind: C":     "3:A 3:B 6:C",
		"kind: List\nitems: [{kind: A},\n  {kind: B}]":                                                     "1:A 1:B",
		"{\"kind\": \"SecretList\", \"metadata\": {\"items\": [1]}, \"items\": [\n{},\n{\"kind\":\"B\"}]}": "2:Secret 3:B",
		"kind: List\nitems: []\n---\nkind: List\nitems:\n---\nkind: AllowList":                             "7:AllowList",
	}
}

func TestParse(t *testing.T) {
	for text, want := range readable() {
		objects, problem := parseAll([]byte(text))
		var got []string
		for _, obj := range objects {
			got = append(got, fmt.Sprintf("%d:%s", obj.Line, obj.Kind))
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" || problem != nil {
			t.Errorf("%q: error %v; %s", text, problem, diff)
		}
	}
}

func TestIndentedDocumentKeepsItsValues(t *testing.T) {
	objects, problem := parseAll([]byte("  a: |\n    one\n\n     two\n  b: \"x\n y\"\n  c: |+\n    z\n"))
	if want := `{"a":"one\n\n two\n","b":"x y","c":"z\n"}`; problem != nil || string(objects[0].JSON) != want {
		t.Errorf("got %s and error %v, want %s", objects, problem, want)
	}
}

// broken maps a text to the start of its error.
func broken() map[string]string {
	return map[string]string{
		"a: 1\n---\n# c\nb: 1\nc: hunter2: x":       ":5: invalid YAML: mapping values are not allowed",
		"```yaml\na: hunter2\n```":                  ":1: invalid YAML: the line is a fence of Markdown",
		"// c\n{\n\"a\": 1}":                        ":1: invalid YAML: neither YAML nor JSON has comments",
		"a: hunter2: x":                             ":1: invalid YAML: mapping values are not allowed",
		"a: 1\nb:\n\tc: hunter2":                    ":3: invalid YAML: the line is indented with a tab",
		"a:\n  b: 1\n\tc: hunter2":                  ":3: invalid YAML: the line is indented with a tab",
		"a:\n-\tb: hunter2":                         ":2: invalid YAML: the line is indented with a tab",
		"a:\n\u00A0\u00A0b: hunter2":                ":2: invalid YAML: the line holds a non-breaking space",
		"a: 1\nb:\u00A0hunter2\nc: 1":               ":2: invalid YAML: the line holds a non-breaking space",
		"a:\n-\u00A0hunter2\n":                      ":2: invalid YAML: the line holds a non-breaking space",
		"a:\n  b: 1\n c: hunter2\nd: 1":             ":3: invalid YAML: did not find expected key",
		"\n  kind: A\nkind2: B\n":                   ":3: invalid YAML: did not find expected key",
		"{kind: A}\n{kind: B}\n":                    ":2: invalid YAML",
		"a: 1\nb: \"hunter2\n":                      ":2: invalid YAML: found unexpected end of stream",
		"a: 1\nb: *hunter2":                         ":2: invalid YAML: an alias has no complete anchor",
		"a: &hunter2\n- *hunter2":                   ":2: invalid YAML: an alias has no complete anchor",
		"a: !!int hunter2":                          ":1: invalid YAML: a value does not fit its tag",
		"a: !!int \"x\\nline 1: found hunter2\"":    ":1: invalid YAML: a value does not fit its tag",
		"null: hunter2":                             ":1: invalid YAML: a key is not a string",
		"a: 1\nb: {{ hunter2 }}":                    ":2: invalid YAML: a key is not a string; if this is a template",
		"{{ if a }}\nkind: A\n{{ else }}\nkind: B":  ":4: a second object begins here and would overwrite the one above; put --- between them; if this is a template",
		"kind: A\na: 1\nkind: B":                    ":3: a second object begins here",
		"{\"a\": 1,\n \"b\": \"hunter2\" \"c\": 1}": ":2: invalid JSON at byte 17 of the line",
		"{\"a\": 1}\n{\"a\":\n hunter2}":            ":3: invalid JSON at byte 2",
		"{\"a\": 1}\n{\"a\": [":                     ":2: the JSON that begins here is cut short",
		"{\"a\": 1}\nkind: A":                       ":2: this is not the start of a JSON object",
		"kind: List\nitems: hunter2":                ":1: the items of this list are not a sequence",
		"[[[[[[[[[[1]]]]]]]]]]":                     ":1: lists are nested",
		" x: 1\u2028a: 2":                           ":1: invalid YAML: the document holds a Unicode line separator",
		"a: 1\n# caf\xe9":                           ":2: the text is neither UTF-8 nor UTF-16",
		"a: 1\nb: \x1b[2J":                          ":2: the line holds a control character",
		"\xFF\xFEa\x00\n\x00b":                      ":2: the text is neither UTF-8 nor UTF-16",
		"\xFF\xFE\x00\xD8a\x00":                     ":1: the text is neither UTF-8 nor UTF-16",
		toUTF16("kind: A", binary.LittleEndian):     ":1: the text is neither UTF-8 nor UTF-16 with a byte-order mark",
		toUTF16("kind: A", binary.BigEndian):        ":1: the text is neither UTF-8 nor UTF-16 with a byte-order mark",
		"\xFF\xFE\x00\x00a\x00\x00\x00":             ":1: the text is neither UTF-8 nor UTF-16",
	}
}

func TestParseErrors(t *testing.T) {
	cases := broken()
	long := strings.Repeat("x", maxDocument)
	cases["a: 1\n---\nb: "+long] = ":3: the document is larger than 3 MiB"
	cases["{}\n{\"b\": \""+long+"\"}"] = ":2: the document is larger than 3 MiB"
	cases["a: ["+strings.Repeat("{a},", maxMarks/2)+"]"] = ":1: the document may hold more than 500000 values"
	cases["a: "+strings.Repeat("[", 100000)] = ":1: invalid YAML: exceeded max depth"
	cases[strings.Repeat("a: 1\n---\n", 100)+strings.Repeat("a: b: c\n---\n", 100)] = ":201: invalid YAML"
	for text, want := range cases {
		objects, problem := parseAll([]byte(text))
		if problem == nil || objects != nil || !strings.HasPrefix(problem.Error(), want) || strings.Contains(problem.Error(), "hunter2") {
			t.Errorf("%.80q: got error %v, want %q with no content", text, problem, want)
		}
	}
}

func TestAliasBombs(t *testing.T) {
	laughs := "l0: &l0 [x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	// The parser alone lets each of the others through, since they add few nodes.
	long, uses := strings.Repeat("x", 100<<10), "\nb: ["+strings.Repeat("*a, ", 50)+"]"
	for name, text := range map[string]string{
		"laughs":          laughs,
		"plain":           "a: &a " + long + uses,
		"quoted":          "a: &a !!str \"\\\"\nb: " + long + "\"" + uses,
		"single-quoted":   "a: &a 'it''s\nb: " + long + "'" + uses,
		"flow":            "a: &a [']', # ]\nk: " + long + "]" + uses,
		"block":           "a: &a\n  k: v\n# c: d\n  l: |\n    " + long + uses,
		"items at margin": "a: &a\n- x\n- " + long + uses,
		"one line":        "{x: [&a " + long + ", " + strings.Repeat("*a, ", 50) + "]}",
		"nested":          "o: &o\n  i: &i " + long + "\n  j: [*i, *i, *i, *i, *i, *i]\np: [*o, *o, *o, *o, *o, *o]",
	} {
		if _, problem := parseAll([]byte(text)); problem == nil || problem.Message != tooManyAliases {
			t.Errorf("%s: got error %v", name, problem)
		}
		// With a longer string it would take gigabytes to measure them, so the estimate must tell.
		if huge := strings.ReplaceAll(text, long, strings.Repeat(long, 25)); aliasGrowth([]byte(huge)) <= maxExpansion {
			t.Errorf("%s: the estimate lets it reach the parser", name)
		}
	}
}

func TestManyOrdinaryAliases(t *testing.T) {
	text := "kind: List\nitems:\n- &first\n  kind: A\n  labels: &labels\n    team: shop\n  ports: &ports\n  - 80\n  script: a && b * c\n" +
		strings.Repeat("- <<: *first\n  labels: *labels\n  ports: *ports\n", 5000)
	if objects, problem := parseAll([]byte(text)); len(objects) != 5001 {
		t.Errorf("got %d objects and error %v", len(objects), problem)
	}
}

func TestManyAnchorsAtTheTop(t *testing.T) {
	var anchors, uses strings.Builder
	for i := range 100 {
		fmt.Fprintf(&anchors, "a%d: &a%[1]d {team: shop}\nb%[1]d: &b%[1]d\n  <<: *a%[1]d\n", i)
		fmt.Fprintf(&uses, "- [*a%d, *a%[1]d, *b%[2]d, *b%[2]d]\n", i, 99-i)
	}
	if _, problem := parseAll([]byte(anchors.String() + "uses:\n" + uses.String())); problem != nil {
		t.Error(problem)
	}
}

func FuzzParse(f *testing.F) {
	for _, cases := range []map[string]string{readable(), broken()} {
		for text := range cases {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, problem := parseAll(data)
		lines := 1 + strings.Count(string(data), "\n") + strings.Count(string(data), "\r")
		if problem != nil && (problem.Line < 1 || problem.Line > lines || strings.Contains(problem.Message, "hunter2")) {
			t.Fatalf("error %v in %d lines", problem, lines)
		}
		for _, obj := range objects {
			if obj.Line < 1 || obj.Line > lines || !json.Valid(obj.JSON) {
				t.Fatalf("object %q at line %d of %d", obj.JSON, obj.Line, lines)
			}
		}
	})
}

func TestAliasesAddUpOverDocuments(t *testing.T) {
	document := "---\na: &a " + strings.Repeat("x", 30<<10) + "\nb: [" + strings.Repeat("*a, ", 99) + "]\n"
	_, problem := parse(strings.NewReader(strings.Repeat(document, 100)), everything, limits{maxObjects, maxKept, 4 << 20})
	if problem == nil || problem.Error() != ":5: up to here the file's aliases add more than 4 MiB; split it" {
		t.Errorf("got error %v", problem)
	}
}

func TestOnlyWhatIsKeptCounts(t *testing.T) {
	// It has more kinds than are counted by name.
	var stream strings.Builder
	padding := strings.Repeat("x", 3<<10)
	for i := range 3 * maxKinds {
		fmt.Fprintf(&stream, `{"kind": "K%d", "text": %q}`+"\r\n", i, padding)
	}
	stream.WriteString("---\r\nkind: A\r\n---\r\nkind: A")
	keep := func(meta metav1.TypeMeta) bool { return meta.Kind == "A" }
	found, problem := parse(strings.NewReader(stream.String()), keep, limits{2, 100, 0})
	if problem != nil || len(found.objects) != 2 || found.objects[1].Line != 3*maxKinds+4 || found.skipped[otherKinds] != 2*maxKinds {
		t.Errorf("got %v, %d kinds and error %v", found.objects, len(found.skipped), problem)
	}
	for want, most := range map[string]limits{"more than 1 objects": {1, 100, 0}, "take more than": {2, 20, 0}} {
		if _, problem := parse(strings.NewReader("kind: A\n---\nkind: A"), keep, most); problem == nil || !strings.Contains(problem.Message, want) {
			t.Errorf("got error %v, want %q", problem, want)
		}
	}
}
