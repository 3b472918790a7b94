package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxListDepth bounds lists within lists, each level of which is parsed again.
const maxListDepth = 8

// addTo adds the document, or its items if it is a list.
func (d document) addTo(c *contents) *Error {
	data, itemLines := d.text, d.jsonItemLines
	if !d.isJSON {
		var problem *Error
		data, problem = d.toJSON()
		if problem != nil {
			return problem
		}
		itemLines = d.yamlItemLines
		c.used.addedBytes += max(len(data)-8*len(d.text), 0) // no text comes to more than that without aliases
	}
	return c.flatten(Object{Position: Position{Line: d.line}, JSON: data, Template: d.template}, itemLines, 0)
}

// flatten fills in the kind of obj, which may hold the one that its list implies, and unpacks lists.
func (c *contents) flatten(obj Object, itemLines func() []int, depth int) *Error {
	items, isList, problem := obj.identify()
	switch {
	case problem != nil || string(obj.JSON) == "null":
		return problem
	case !isList:
		c.add(obj)
		return nil
	case depth == maxListDepth:
		return errorAt(obj.Line, "lists are nested more than %d deep", maxListDepth)
	}
	lines := itemLines()
	for i, data := range items {
		item := Object{Position: obj.Position, JSON: data, Template: obj.Template}
		if len(lines) == len(items) {
			item.Line = lines[i]
		}
		// The API server leaves the kind out of the items of a SecretList.
		if kind := strings.TrimSuffix(obj.Kind, "List"); kind != "" {
			item.APIVersion, item.Kind = obj.APIVersion, kind
		}
		if problem := c.flatten(item, func() []int { return nil }, depth+1); problem != nil {
			return problem
		}
	}
	return nil
}

// identify reads the kind, and the items of a list or of a bare array.
func (o *Object) identify() (items []json.RawMessage, isList bool, problem *Error) {
	if o.JSON[0] == '[' {
		o.Kind = ""
		return items, utiljson.Unmarshal(o.JSON, &items) == nil, nil
	}
	var head struct {
		APIVersion json.RawMessage `json:"apiVersion"`
		Kind       json.RawMessage `json:"kind"`
		Items      json.RawMessage `json:"items"`
	}
	// Other tools' files may hold anything in these fields, or be no map at all.
	_ = utiljson.Unmarshal(o.JSON, &head)
	_ = json.Unmarshal(head.APIVersion, &o.APIVersion)
	_ = json.Unmarshal(head.Kind, &o.Kind)
	if !strings.HasSuffix(o.Kind, "List") || head.Items == nil {
		return nil, false, nil
	}
	if utiljson.Unmarshal(head.Items, &items) != nil {
		return nil, false, errorAt(o.Line, "the items of this list are not a sequence")
	}
	return items, true, nil
}

// jsonItemLines returns the line on which each item of a list begins.
func (d document) jsonItemLines() []int {
	decoder := json.NewDecoder(bytes.NewReader(d.text))
	if open, _ := decoder.Token(); open == json.Delim('{') {
		for key, _ := decoder.Token(); key != "items"; key, _ = decoder.Token() {
			if decoder.Decode(&json.RawMessage{}) != nil {
				return nil
			}
		}
		_, _ = decoder.Token()
	}
	var lines []int
	line, counted := d.line, 0
	for decoder.More() {
		var item json.RawMessage
		if decoder.Decode(&item) != nil {
			return nil
		}
		start := int(decoder.InputOffset()) - len(item)
		line, counted = line+lineEnds(d.text[counted:start]), start
		lines = append(lines, line)
	}
	return lines
}

// yamlItemLines is jsonItemLines for a block sequence. The parser keeps no positions, so this goes by
// indentation, and counts only if it finds as many items as the parser.
func (d document) yamlItemLines() []int {
	var lines []int
	top := indentOf(d.text)
	inItems, dashIndent, number := startsWithWord(d.text[top:], "-"), -1, d.line-1
	for line := range bytes.Lines(d.text) {
		number++
		switch indent := indentOf(line); {
		case isBlank(line):
		case inItems && startsWithWord(line[indent:], "-") && (dashIndent < 0 || indent == dashIndent):
			lines, dashIndent = append(lines, number), indent
		case indent == top:
			inItems = startsWithWord(line[indent:], "items:")
		}
	}
	return lines
}
