// Package manifest owns reading Kubernetes objects from files, as people and tools write them. Its
// errors name a file and a line, and never quote the content, which may be a Secret's.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxDocument is the API server's limit for one request.
	maxDocument = 3 << 20
	maxFile     = 256 << 20
	// maxDocuments bounds the time for a file, since each document costs some however short it is.
	maxDocuments = 250_000
	// maxObjects and maxKept bound what is kept of one file, and with that the memory of any command.
	maxObjects = 100_000
	maxKept    = 64 << 20
)

// Position is a place in the input. Line is 0 for a file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Object is a document, or an item of a list. One that is no Kubernetes object has no Kind.
type Object struct {
	Position
	APIVersion string
	Kind       string
	JSON       []byte
	// Template is the one that helm template names above the document, if any.
	Template string
}

// Error says why an input cannot be read.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Position, e.Message) }

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Position{Line: line}, fmt.Sprintf(format, args...)}
}

// Input is what Read found.
type Input struct {
	Files int
	// Objects are in the order in which kubectl would apply them.
	Objects []Object
	// Skipped counts the objects that were not kept.
	Skipped map[metav1.TypeMeta]int
	// Errors has one entry for each broken file, none of whose objects count.
	Errors []*Error
	// Kustomized has a digest of each kustomization and each of its patches, by path.
	Kustomized map[string]string
	// Patches counts the files that a kustomization uses as patches, and Foreign those in a folder that
	// cannot be read and are plainly no manifests. Neither gives an object.
	Patches, Foreign int
}

const (
	stdinPath = "-"
	// Stdin is the File of what came from standard input.
	Stdin = "<stdin>"
)

// Read reads files, the YAML and JSON files below folders, and stdin for "-". A file that is named
// twice, also through a link, is read once. Only the objects that keep accepts take memory.
func Read(paths []string, stdin io.Reader, keep func(metav1.TypeMeta) bool, excludes ...[]string) Input {
	f := finder{excludes: excludes, seen: map[string]int{}}
	for _, path := range paths {
		if path == stdinPath {
			f.add(path, file{path: path, named: true})
		} else {
			f.find(path, path)
		}
	}
	in := Input{Skipped: map[metav1.TypeMeta]int{}, Kustomized: map[string]string{}}
	patches := patchesAround(f.files)
	for _, file := range f.files {
		switch {
		case file.err != nil:
			in.fail(file.path, unreadable(file.err))
		case file.path == stdinPath:
			file.path = Stdin
			found, problem := parse(stdin, keep, fileLimits())
			in.add(file, found, problem)
		case patches[identity(file.path)]:
			in.Patches++
			in.Kustomized[file.path] = digest(file.path)
		default:
			found, problem := parseFile(file.path, keep)
			in.add(file, found, problem)
		}
	}
	return in
}

func parseFile(path string, keep func(metav1.TypeMeta) bool) (contents, *Error) {
	file, err := os.Open(path)
	if err != nil {
		return contents{}, unreadable(err)
	}
	defer func() { _ = file.Close() }()
	return parse(file, keep, fileLimits())
}

func unreadable(err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return errorAt(0, "%v", err)
}

func (in *Input) fail(path string, problem *Error) {
	problem.File = path
	in.Errors = append(in.Errors, problem)
}

// manifestKey finds a sign of a Kubernetes object in a broken file. Other tools have a kind too, in lower case.
var manifestKey = regexp.MustCompile(`\bapiVersion\b|\bkind["']?\s*:\s*["']?[A-Z]`)

// mayBeManifest looks at a broken file, and in doubt says yes.
func mayBeManifest(path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() > maxKept {
		return true
	}
	text, err := os.ReadFile(path)
	// Without its zeros, UTF-16 shows the keys too.
	return err != nil || manifestKey.Match(bytes.ReplaceAll(text, []byte{0}, nil))
}

func (in *Input) add(f file, found contents, problem *Error) {
	in.Files++
	switch {
	case problem == nil:
	case f.named || mayBeManifest(f.path):
		in.fail(f.path, problem)
	default:
		in.Foreign++
	}
	if slices.Contains(kustomizationNames, filepath.Base(f.path)) {
		in.Kustomized[f.path] = digest(f.path)
	}
	for i := range found.objects {
		found.objects[i].File = f.path
	}
	in.Objects = append(in.Objects, found.objects...)
	mergeKinds(in.Skipped, found.skipped)
}
