package report

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	release "github.com/hostwarden/hostwarden/cmd/internal/version"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// node is an object of SARIF 2.1.0, which is only written.
type node = map[string]any

// sarif returns the part that code scanning needs.
func (f *Findings) sarif() node {
	var notifications, results, rules List[node]
	for _, e := range f.Errors {
		notification := node{"level": Failure, "message": plainMessage(e.summary())}
		if isFile(e.File) {
			notification["locations"] = []node{physicalLocation(e.File, e.Line)}
		}
		notifications = append(notifications, notification)
	}
	for _, what := range f.NotChecked {
		notifications = append(notifications, node{"level": "note", "message": plainMessage("Not checked: " + what.String())})
	}
	for _, finding := range f.Findings {
		if !slices.ContainsFunc(rules, func(rule node) bool { return rule["id"] == finding.Rule }) {
			rules = append(rules, node{"id": finding.Rule})
		}
		result := node{"ruleId": finding.Rule, "level": finding.Severity, "message": plainMessage(finding.summary())}
		result["locations"] = []node{finding.Object.location()}
		related := lists.Map(finding.Related, Object.location)
		for i := range related {
			related[i]["id"], result["relatedLocations"] = i+1, related
		}
		results = append(results, result)
	}
	return node{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []node{{
		"tool":        node{"driver": node{"name": "hostwarden", "version": release.String(), "rules": rules}},
		"invocations": []node{{"executionSuccessful": len(f.Errors) == 0, "toolExecutionNotifications": notifications}},
		"results":     results,
	}}}
}

// plainMessage keeps a viewer from finding a link, [text](target), in a user's text.
func plainMessage(text string) node { return node{"text": strings.ReplaceAll(text, "](", "] (")} }

func (o Object) location() node {
	// GitHub refuses a whole upload for one result without a file, so one that has none gets the nearest thing.
	file, line := o.File, o.Line
	switch {
	case isFile(file):
	case o.Template != "":
		file, line = o.Template, 1
	case file == "":
		file = path.Join("cluster", o.Namespace, o.Kind, o.Name)
	default:
		file = "stdin"
	}
	location := physicalLocation(file, line)
	location["logicalLocations"] = []node{{"fullyQualifiedName": o.String(), "kind": "resource"}}
	return location
}

func physicalLocation(file string, line int) node {
	uri := url.URL{Path: repositoryPath(file)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme = "file"
	}
	return node{"physicalLocation": node{"artifactLocation": node{"uri": uri.String()}, "region": node{"startLine": max(line, 1)}}}
}

// repositoryPath is relative to the working folder where it can be, since CI finds a file by that.
func repositoryPath(file string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(file) {
		if relative, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}
