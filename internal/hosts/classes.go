package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unique"

	"github.com/hostwarden/hostwarden/index"
)

const (
	contourClassAnnotation = "projectcontour.io/ingress.class"
	ingressClassAnnotation = "kubernetes.io/ingress.class"

	// contourDefaultClass is what a Contour with no class flag serves, together with the unset class.
	contourDefaultClass = "contour"
)

// Classes says which ingress classes are allowed, and which of them compete for hosts.
type Classes struct {
	// groups maps an allowed class to the name of its group, such as "a+b".
	groups map[string]string
	// unset is the class that an HTTPProxy without one is taken to have; empty if that is refused.
	unset       string
	clusterWide bool
}

// ParseClasses reads a list such as "a,b+c": two Contours, of which the second serves b and c.
func ParseClasses(list string) (Classes, error) {
	c := Classes{groups: map[string]string{}}
	if strings.TrimSpace(list) == "" {
		return c, errors.New("name at least one class")
	}
	for group := range strings.SplitSeq(list, ",") {
		members := strings.Split(group, "+")
		for i := range members {
			members[i] = strings.TrimSpace(members[i])
		}
		slices.Sort(members)
		for _, class := range members {
			switch {
			case class == "":
				return c, fmt.Errorf("%q holds an empty class name", list)
			case strings.ContainsFunc(class, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
				return c, fmt.Errorf("class %q holds white space or a control character; separate classes with , or +", class)
			case c.groups[class] != "":
				return c, fmt.Errorf("class %q is named twice", class)
			}
			c.groups[class] = strings.Join(members, "+")
		}
	}
	return c, nil
}

// WithDefault returns the classes with the unset class allowed, and counted as the given one.
func (c Classes) WithDefault(class string) (Classes, error) {
	if class != "" && c.groups[class] == "" {
		return c, fmt.Errorf("%q is not one of the ingress classes (%s)", class, strings.Join(c.Names(), ", "))
	}
	c.unset = class
	return c, nil
}

// ClusterWide returns the classes with every host unique across all of them.
func (c Classes) ClusterWide() Classes {
	c.clusterWide = true
	return c
}

// Names returns the allowed classes, sorted.
func (c Classes) Names() []string { return slices.Sorted(maps.Keys(c.groups)) }

// Allows reports whether an HTTPProxy may have the class.
func (c Classes) Allows(class string) bool {
	return c.groups[class] != "" || class == "" && c.unset != ""
}

// orDefault gives the unset class the one that it counts as. A new HTTPProxy may be refused for having none,
// but a Contour with no class flag serves those that exist.
func (c Classes) orDefault(class string) string { return cmp.Or(class, c.unset, contourDefaultClass) }

// serves reports whether one of the Contours serves a class.
func (c Classes) serves(class string) bool { return c.groups[c.orDefault(class)] != "" }

// group names the classes that compete with one, and is empty when all do. A class that is not allowed is a
// group of its own, because objects from before hostwarden may have any class.
func (c Classes) group(class string) string {
	if c.clusterWide {
		return ""
	}
	class = c.orDefault(class)
	return cmp.Or(c.groups[class], class)
}

// classSetting is one of the three places where an object can name its class.
type classSetting struct{ field, class string }

// classSettings follows Contour: the first annotation that is present hides the second even when it is empty, and
// the field counts only if that leaves the class empty. ignored are the settings that name another class.
func classSettings(annotations map[string]string, field string) (used classSetting, ignored []classSetting) {
	contourClass, present := annotations[contourClassAnnotation]
	contour := classSetting{"annotation " + contourClassAnnotation, index.Clip(contourClass)}
	ingress := classSetting{"annotation " + ingressClassAnnotation, index.Clip(annotations[ingressClassAnnotation])}
	spec := classSetting{"spec.ingressClassName", index.Clip(field)}

	used = ingress
	if present {
		used = contour
	}
	if used.class == "" && field != "" {
		used = spec
	}
	for _, setting := range []classSetting{ingress, spec} {
		if setting.class != "" && setting.class != used.class {
			ignored = append(ignored, setting)
		}
	}
	used.class = unique.Make(used.class).Value()
	return used, ignored
}
