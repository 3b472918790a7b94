package manifest

import (
	"bytes"
	"regexp"
	"strings"
)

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
