package offline

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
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
	Described
	// File has the snapshot's first document, and is empty if the files are no snapshot.
	File string
}

// NewBase fails if the files cannot stand for a cluster.
func NewBase(files manifest.Input) (*Base, error) {
	if len(files.Errors) > 0 {
		return nil, files.Errors[0]
	}
	if len(files.Objects) == 0 {
		return nil, errors.New("it holds no object that hostwarden reads; hostwarden snapshot prints such a file")
	}
	b := &Base{files: files}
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
	// The server may be of another version.
	known := options.DefaultSettings()
	maps.DeleteFunc(b.Settings, func(name, _ string) bool {
		_, isKnown := known[name]
		return !isKnown
	})
	return b, nil
}

// baseObjects returns the base's objects as if they were live, and notes each that does not count. What the earlier
// files have is left out, since it is to be deleted unless the files have it too.
func (src Source) baseObjects(e *Estate) (live []*Object) {
	files, earlier := src.define(src.Base.files), sets.New[Identity]()
	for _, o := range e.Earlier.Objects {
		earlier.Insert(o.Identity)
	}
	e.gaps.NotChecked = append(e.gaps.NotChecked, files.Found.NotChecked...)
	for _, f := range files.Found.Findings {
		e.gaps.Omit(f.Object.Described() + ": " + strings.TrimPrefix(f.Message, notChecked))
	}
	files.OmitHiddenHosts(&e.gaps)
	for _, o := range files.Objects {
		switch {
		case o.NameFault != "":
			e.gaps.Omit(o.Describe().Described() + ": " + o.NameFault)
		case !earlier.Has(o.Identity):
			o.position, o.template, o.Order = manifest.Position{}, "", o.Order-len(files.Objects)
			live = append(live, o)
		}
	}
	return live
}
