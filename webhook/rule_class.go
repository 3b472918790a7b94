package webhook

import (
	"context"
	"fmt"
	"strings"

	"github.com/hostwarden/hostwarden/index"
)

// classRule: an HTTPProxy must have one of the allowed ingress classes. An update that changes
// neither spec nor class passes, so that an object in a retired class can lose its finalizer.
type classRule struct{ classes index.Classes }

func (r classRule) check(_ context.Context, req *request[index.Proxy]) Verdict {
	var v Verdict
	switch class := req.object.Class; {
	case r.classes.Allows(class):
	case req.old != nil && req.old.Class == class && req.sameSpec():
		v = admit("neither spec nor class changes")
	case class == "":
		v = refuse("the ingress class is not set; set spec.ingressClassName to one of: %s", r.allowed())
	default:
		v = refuse("ingress class %q is not allowed; use one of: %s", class, r.allowed())
	}
	if override := req.object.Overridden; override != nil {
		for _, ignored := range override.Ignored {
			v.Warnings = append(v.Warnings, fmt.Sprintf("%s (%q) is ignored: Contour takes the class from %s (%q)",
				ignored.Field, ignored.Class, override.Winner.Field, override.Winner.Class))
		}
	}
	return v
}

func (r classRule) allowed() string { return strings.Join(r.classes.Names(), ", ") }
