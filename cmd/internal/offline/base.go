package offline

import (
	"errors"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// describedType is that of the first document of a snapshot. No cluster serves it.
var describedType = metav1.TypeMeta{APIVersion: "hostwarden.io/v1alpha1", Kind: "Snapshot"}

// Described is what a snapshot holds beside objects.
type Described struct {
	metav1.TypeMeta
	Settings         options.Settings `json:"settings"`
	AuthConfigSchema *openapi.Schema  `json:"authConfigSchema,omitempty"`
}

// Manifest returns the document, as JSON.
func (d Described) Manifest() []byte {
	d.TypeMeta = describedType
	return Encode(d)
}

// Base is files that stand for what is live.
type Base struct {
	files manifest.Input
	// namespace is for the objects that name none.
	namespace string
	Described
	// File has the snapshot's first document, and is empty if the files are no snapshot.
	File string
	// without are objects that do not count, since other files speak for them.
	without sets.Set[Identity]
}

// NewBase fails if the files cannot stand for a cluster.
func NewBase(files manifest.Input, namespace string) (*Base, error) {
	if len(files.Errors) > 0 {
		return nil, files.Errors[0]
	}
	if len(files.Objects) == 0 {
		return nil, errors.New("it holds no object that hostwarden reads; hostwarden snapshot prints such a file")
	}
	b := &Base{files: files, namespace: namespace}
	for _, obj := range files.Objects {
		switch {
		case obj.APIVersion != describedType.APIVersion || obj.Kind != describedType.Kind:
		case b.File != "":
			return nil, fmt.Errorf("%s is a second snapshot; name only one", obj.Position)
		case utiljson.Unmarshal(obj.JSON, &b.Described) != nil:
			return nil, fmt.Errorf("%s is not as hostwarden snapshot prints it; take a new one", obj.Position)
		default:
			b.File = obj.File
		}
	}
	// The server may be of a later version.
	maps.DeleteFunc(b.Settings, func(name, _ string) bool {
		_, known := options.DefaultSettings()[name]
		return !known
	})
	return b, nil
}

// Without returns the base as it would be if the objects in some files were not there.
func (b *Base) Without(files manifest.Input) *Base {
	if b == nil {
		return nil
	}
	rest := *b
	rest.without = sets.New[Identity]()
	for _, d := range readsEverything().Define(files, b.namespace, report.NewFindings("")) {
		rest.without.Insert(d.Identity)
	}
	return &rest
}

// addBase stores those of the base's objects that pass a test, as if they were live.
func (w *World) addBase(b *Base, out *report.Header, wanted func(Identity) bool) {
	found := report.NewFindings("")
	for _, d := range w.Define(b.files, b.namespace, found) {
		if d.NameFault != "" || b.without.Has(d.Identity) || !wanted(d.Identity) {
			continue
		}
		d.Order -= len(b.files.Objects) // so that it is older than any object under test
		if err := w.Put(d.Identity, d.asStored()); err != nil {
			found.Add(report.Failure, "decode", d.Object(), err.Error())
		}
	}
	for _, f := range found.Findings {
		if f.Severity == report.Failure {
			out.NoteOnce(report.Note{Text: fmt.Sprintf("%s at %s:%d, which cannot be read", f.Object, f.Object.File, f.Object.Line)})
		}
	}
}
