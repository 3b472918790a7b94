package offline

import (
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// Source is where a command finds its objects, and the rules by which it judges them.
type Source struct {
	Rules options.Rules
	Files manifest.Input
	// Namespace is for the objects in the files that name none.
	Namespace string
	// Cluster is nil if only the files count.
	Cluster *Cluster
}

// Picture returns the world that hosts and explain look at: what load reads from the cluster, or else the files
// as they stand. No rule refuses anything here, so a duplicate shows as one.
func (src Source) Picture(out *report.Header, load func(*Loader)) *World {
	w := NewWorld(src.Rules)
	if src.Cluster != nil {
		load(src.Cluster.Loader(w, out))
		return w
	}
	out.Errors = FileErrors(src.Files)
	found := report.NewFindings("")
	for _, d := range w.Define(src.Files, src.Namespace, found) {
		if err := w.Put(d.Identity, d.asStored()); err != nil {
			found.Add(report.Failure, "decode", d.Object(), err.Error())
		}
		w.Origin[d.Identity] = d
	}
	found.Sort()
	out.NotChecked = append(out.NotChecked, found.NotChecked...)
	for _, f := range found.Findings {
		switch obj := f.Object; {
		case f.Severity == report.Failure:
			out.Errors = append(out.Errors, report.Error{File: obj.File, Line: obj.Line, Message: obj.String() + ": " + f.Message})
		case f.Rule == "render":
			out.Omit(fmt.Sprintf("%s at %s:%d as it will be rendered", obj, obj.File, obj.Line))
		default:
			out.Omit(fmt.Sprintf("%s at %s:%d, for its apiVersion or kind", obj, obj.File, obj.Line))
		}
	}
	if len(found.Checked) == 0 && len(out.Errors) == 0 {
		out.Omit("anything at all, since the files hold no object that hostwarden acts on")
	}
	return w
}
