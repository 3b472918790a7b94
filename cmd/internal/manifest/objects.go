package manifest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
)

const (
	// pieceWeight is the work that a processor takes at a time, and batchWeight that of all at once.
	// The parser needs over a hundred times a document's size, so a large one is parsed alone.
	pieceWeight = 16 << 10
	batchWeight = 512 << 10
	// maxKinds bounds the kinds that are counted by name.
	maxKinds = 1000
)

// otherKinds stands in Input.Skipped for all that are beyond the first thousand.
var otherKinds = metav1.TypeMeta{Kind: "of other kinds"}

// limits bound what one file may cost.
type limits struct{ objects, keptBytes, addedBytes int }

func fileLimits() limits { return limits{objects: maxObjects, keptBytes: maxKept, addedBytes: maxFile} }

// contents is what a file, or a part of one, holds.
type contents struct {
	keep    func(metav1.TypeMeta) bool
	objects []Object
	skipped map[metav1.TypeMeta]int
	// items counts those of its lists.
	items int
	// used counts the objects, their size, and what aliases have added also to those that were skipped.
	used limits
}

func (c *contents) add(obj Object) {
	if meta := (metav1.TypeMeta{APIVersion: obj.APIVersion, Kind: obj.Kind}); !c.keep(meta) {
		countKind(c.skipped, meta, 1)
		return
	}
	c.used.objects++
	c.used.keptBytes += len(obj.JSON)
	if c.used.objects <= maxObjects { // past that the file is refused
		obj.JSON = bytes.Clone(obj.JSON) // or it would pin the text around it
		c.objects = append(c.objects, obj)
	}
}

func countKind(counts map[metav1.TypeMeta]int, meta metav1.TypeMeta, n int) {
	tooLong := len(meta.APIVersion)+len(meta.Kind) > 2*validation.DNS1123SubdomainMaxLength
	if tooLong || counts[meta] == 0 && len(counts) >= maxKinds {
		meta = otherKinds
	}
	counts[meta] += n
}

// piece is some documents in a row, and what became of them.
type piece struct {
	documents []document
	weight    int
	contents
	problem *Error
}

// parse returns what a file holds, or the first thing that is wrong with it. It uses every processor,
// since parsing YAML is most of the time that a check takes.
func parse(file io.Reader, keep func(metav1.TypeMeta) bool, most limits) (contents, *Error) {
	text, problem := readText(file)
	if problem != nil {
		return contents{}, problem
	}
	all := contents{skipped: map[metav1.TypeMeta]int{}}
	for s := (&splitter{rest: text, line: 1}); ; {
		batch, cutShort := s.nextBatch()
		workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(batch), func(i int) { batch[i].convert(keep) })
		for _, p := range batch {
			if problem := cmp.Or(p.problem, all.merge(p, most)); problem != nil {
				return contents{}, problem
			}
		}
		switch {
		case cutShort != nil:
			return contents{}, cutShort
		case batch == nil:
			return all, nil
		}
	}
}

// nextBatch also returns the documents before a problem, since one of them may have an earlier one.
func (s *splitter) nextBatch() (batch []*piece, problem *Error) {
	for total := 0; total < batchWeight; {
		d, problem := s.next()
		if len(d.text) == 0 {
			return batch, problem
		}
		if !d.isJSON {
			d.growth = aliasGrowth(d.text)
		}
		if batch == nil || batch[len(batch)-1].weight >= pieceWeight {
			batch = append(batch, &piece{})
		}
		const overhead = 32
		p, weight := batch[len(batch)-1], len(d.text)+d.growth+overhead
		p.documents = append(p.documents, d)
		p.weight += weight
		total += weight
	}
	return batch, nil
}

func (p *piece) convert(keep func(metav1.TypeMeta) bool) {
	p.keep, p.skipped = keep, map[metav1.TypeMeta]int{}
	for _, d := range p.documents {
		p.problem = d.addTo(&p.contents)
		if p.problem != nil {
			return
		}
	}
}

func (c *contents) merge(p *piece, most limits) *Error {
	c.objects = append(c.objects, p.objects...)
	c.items += p.items
	mergeKinds(c.skipped, p.skipped)
	c.used = limits{c.used.objects + p.used.objects, c.used.keptBytes + p.used.keptBytes, c.used.addedBytes + p.used.addedBytes}
	switch line := p.documents[len(p.documents)-1].line; {
	case c.items > maxDocuments:
		return errorAt(line, tooManyItems, maxDocuments)
	case c.used.addedBytes > most.addedBytes:
		return errorAt(line, "up to here the file's aliases add more than %d MiB; split it", most.addedBytes>>20)
	case c.used.objects > most.objects:
		return errorAt(line, "up to here the file has more than %d objects of the kinds that hostwarden reads; split it", most.objects)
	case c.used.keptBytes > most.keptBytes:
		return errorAt(line, "up to here the objects of the kinds that hostwarden reads take more than %d MiB; split the file",
			most.keptBytes>>20)
	}
	return nil
}

// mergeKinds goes in order, so that the same kinds are named in every run.
func mergeKinds(into, from map[metav1.TypeMeta]int) {
	inOrder := func(a, b metav1.TypeMeta) int {
		return cmp.Or(cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind))
	}
	for _, meta := range slices.SortedFunc(maps.Keys(from), inOrder) {
		countKind(into, meta, from[meta])
	}
}

const tooManyItems = "up to here the file's lists have more than %d items; split it"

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
	c.items += len(items)
	if c.items > maxDocuments {
		return errorAt(obj.Line, tooManyItems, maxDocuments)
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
	if !strings.HasSuffix(strings.ToLower(o.Kind), "list") || head.Items == nil {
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
