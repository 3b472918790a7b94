package offline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// Files is what some files hold.
type Files struct {
	// Objects are those of the kinds that a job reads.
	Objects []*Object
	// Opaque are those that may decide who reaches what, and that hostwarden cannot see into.
	Opaque []Opaque
	// Found counts the objects by kind, and has what is wrong with the files short of any rule.
	Found *report.Findings
	// Kustomized is that of the manifest.Input.
	Kustomized map[string]string
}

// Opaque is an object of which only the name is understood.
type Opaque struct {
	*Object
	opaque
}

// Deploys reports whether it stands for other objects, as a HelmRelease does.
func (o Opaque) Deploys() bool { return o.deploys }

// Defines reports whether the files have an object of one of the kinds.
func (f Files) Defines(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(k Kind) bool { return f.Found.Checked[string(k)] > 0 })
}

// Keep reports whether any command, under any settings, looks at more of an object than its kind.
func Keep(meta metav1.TypeMeta) bool {
	_, isOpaque := opaqueKind(meta.GroupVersionKind().GroupKind())
	return isOpaque || nearMiss(meta.GroupVersionKind()) != "" || meta == describedType || isTemplate(meta)
}

// define sorts the objects of some files.
func (src Source) define(in manifest.Input) Files {
	f := Files{Found: report.NewFindings(""), Kustomized: in.Kustomized}
	for _, err := range in.Errors {
		f.Found.Errors = append(f.Found.Errors, report.Error{File: err.File, Line: err.Line, Message: err.Message})
	}
	for _, read := range in.Objects {
		o := &Object{JSON: read.JSON, position: read.Position, template: read.Template, Order: len(f.Objects)}
		meta := metav1.TypeMeta{APIVersion: read.APIVersion, Kind: read.Kind}
		if k, exact := recognise(meta.GroupVersionKind()); exact && k.api().readUnder(src.Rules) {
			o.Kind = k
			f.add(o, src.Namespace)
		} else {
			o.Kind = Kind(cmp.Or(read.Kind, "Object"))
			_ = o.read(src.Namespace) // its name is only a courtesy
			f.skip(o, meta, exact)
		}
	}
	for meta, n := range in.Skipped {
		f.countSkipped(meta, n)
	}
	for what, files := range map[string]int{"kustomize patch": in.Patches, "not a manifest": in.Foreign} {
		if files > 0 {
			f.Found.Skipped[what] = files
		}
	}
	if len(in.Kustomized) > 0 {
		f.Found.Omit("what a kustomization changes; render it first, as in kubectl kustomize FOLDER | hostwarden check -")
	}
	return f
}

func (f *Files) add(o *Object, namespace string) {
	f.Found.Checked[string(o.Kind)]++
	if o.Kind.api().clusterScoped {
		namespace = ""
	}
	if err := o.read(namespace); err != nil {
		f.Found.Add(report.Failure, "decode", o.Describe(), err.Error())
		return
	}
	if o.IsPlaceholder() {
		f.Found.Add(report.Warning, "render", o.Describe(),
			"its name or namespace is a placeholder, which kubectl refuses; fill that in first")
	}
	f.Objects = append(f.Objects, o)
}

const notChecked = "not checked: "

// skip keeps an object that no job reads from passing without a word. Its kind may be a known one that is turned off.
func (f *Files) skip(o *Object, meta metav1.TypeMeta, known bool) {
	f.countSkipped(meta, 1)
	gvk := meta.GroupVersionKind()
	switch kind, isOpaque := opaqueKind(gvk.GroupKind()); {
	case known:
	case isOpaque:
		f.Opaque = append(f.Opaque, Opaque{o, kind})
	case nearMiss(gvk) != "":
		f.Found.Add(report.Warning, "kind", o.Describe(), notChecked+nearMiss(gvk))
		f.Opaque = append(f.Opaque, Opaque{Object: o})
	case isTemplate(meta) && holdsKnownKind(o):
		f.Found.Add(report.Warning, "render", o.Describe(),
			"the objects in an OpenShift Template are not checked; render it first, as in oc process --local -f FILE | hostwarden check -")
		f.Opaque = append(f.Opaque, Opaque{o, opaque{deploys: true}})
	}
}

func (f *Files) countSkipped(meta metav1.TypeMeta, n int) {
	if meta.Kind == "" {
		f.Found.Skipped["without a kind"] += n
	} else {
		f.Found.Skipped[meta.GroupVersionKind().GroupKind().String()] += n
	}
}

// nearMiss says why a kind seems meant to be one that a job reads, and is empty if it does not.
func nearMiss(gvk schema.GroupVersionKind) string {
	inGroup := func(a api) bool { return gvk.Group != "" && a.resource.Group == gvk.Group }
	switch k, _ := recognise(gvk); {
	case k != "":
		return fmt.Sprintf("hostwarden reads this as kind %s of apiVersion %s", k.bare(), k.GroupVersionKind().GroupVersion())
	case gvk.Kind == "" && slices.ContainsFunc(apis(), inGroup):
		return "it has no kind"
	case gvk.Kind != "" && gvk.Version != "" && validation.IsDNS1035Label(strings.ToLower(gvk.Kind)) != nil:
		return "its kind holds a character that no kind can"
	}
	return ""
}

func isTemplate(meta metav1.TypeMeta) bool {
	return meta.Kind == "Template" && (meta.APIVersion == "template.openshift.io/v1" || meta.APIVersion == "v1")
}

func holdsKnownKind(template *Object) bool {
	var wire struct {
		Objects []metav1.TypeMeta `json:"objects"`
	}
	_ = json.Unmarshal(template.JSON, &wire) // what is malformed holds nothing of ours
	return slices.ContainsFunc(wire.Objects, func(held metav1.TypeMeta) bool {
		k, _ := recognise(held.GroupVersionKind())
		return k != ""
	})
}

// OmitHiddenHosts notes, for each kind, the objects in the files whose hosts cannot be read.
func (f Files) OmitHiddenHosts(out *report.Header) {
	byKind := map[Kind][]Opaque{}
	for _, o := range f.Opaque {
		if o.wayOut != "" {
			byKind[o.Kind] = append(byKind[o.Kind], o)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		first := byKind[kind][0]
		out.Omit(fmt.Sprintf("the hosts in %s, such as %s; %s",
			report.Plural(len(byKind[kind]), string(kind)), first.Describe().Described(), first.wayOut))
	}
}
