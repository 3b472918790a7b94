package spec

import (
	"fmt"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// PathWarnings describes the paths that cover less than they seem to. served is what the target matches,
// and nil if it does not exist.
func PathWarnings(rules []index.Rule, served []Requests) []string {
	var warnings []string
	slips := ""
	for i, rule := range rules {
		for j, path := range rule.Paths {
			if strings.HasSuffix(path, ".*") {
				warnings = append(warnings, fmt.Sprintf("spec.rules[%d].paths[%d]: %q is no regular expression: the dot must be in the path", i, j, path))
			}
		}
		if slips == "" && !coversTarget(rule.Paths, served) {
			slips = fmt.Sprintf("spec.rules[%d].paths", i)
		}
		for j, path := range rule.NotPaths {
			if why := widerThanItLooks(path); why != "" {
				warnings = append(warnings, fmt.Sprintf("spec.rules[%d].notPaths[%d]: %q %s", i, j, path, why))
			}
		}
	}
	const most = 5
	warnings = warnings[:min(len(warnings), most)]
	if slips != "" && !coversTarget(allPaths(rules), served) {
		warnings = append(warnings, slips+": the target serves other paths too, "+
			"and a backend may read one with //, %2F, ;x or other case as one of these; "+
			"set Istio's meshConfig.pathNormalization to DECODE_AND_MERGE_SLASHES for the first two, "+
			"or check everything and list exceptions in notPaths")
	}
	return warnings
}

func allPaths(rules []index.Rule) []string {
	var paths []string
	for _, rule := range rules {
		paths = append(paths, rule.Paths...)
	}
	return paths
}

// coversTarget reports whether every path that a target serves is among some patterns. No other spelling
// of those is then routed to it.
func coversTarget(patterns []string, served []Requests) bool {
	patterns = orAny(istioPaths(patterns))
	return lists.All(served, func(part Requests) bool {
		return lists.All(orAny(part.Paths), func(path string) bool { return withinAny(path, patterns) })
	})
}

func widerThanItLooks(path string) string {
	head := literalHead(path)
	switch {
	case within(anyValue, istioPaths([]string{path})[0]):
		return "is every path, so the rule checks nothing"
	case strings.HasPrefix(path, "*"):
		return fmt.Sprintf("also leaves /admin;%s open, which some backends read as /admin; name the folder instead", strings.TrimPrefix(path[1:], "/"))
	case head == path:
		return ""
	case !strings.HasSuffix(head, "/"):
		return fmt.Sprintf("also leaves %s-admin open; write %s and %s/*", head, head, head)
	}
	return fmt.Sprintf("also leaves %s..%%2Fadmin and %s..;/admin open, which some backends read as another path; "+
		"set Istio's meshConfig.pathNormalization to DECODE_AND_MERGE_SLASHES for the first, or list exact paths", head, head)
}
