package report

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	release "github.com/hostwarden/hostwarden/cmd/internal/version"
)

// The part of SARIF 2.1.0 that code scanning needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string          `json:"name"`
				Version string          `json:"version"`
				Rules   List[sarifRule] `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     List[sarifResult] `json:"results"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifInvocation struct {
		Successful    bool              `json:"executionSuccessful"`
		Notifications List[sarifResult] `json:"toolExecutionNotifications"`
	}
	// sarifResult is also a notification, which has no rule.
	sarifResult struct {
		Rule      string          `json:"ruleId,omitempty"`
		Level     Severity        `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		ID       int            `json:"id,omitempty"`
		Physical *sarifPhysical `json:"physicalLocation,omitempty"`
		Logical  []sarifLogical `json:"logicalLocations,omitempty"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifLogical struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
)

func (f *Findings) sarif() sarifLog {
	invocation := sarifInvocation{Successful: len(f.Errors) == 0}
	for _, e := range f.Errors {
		notification := sarifResult{Level: Failure, Message: plainMessage(e.summary())}
		if physical := physicalLocation(e.File, e.Line); physical != nil {
			notification.Locations = []sarifLocation{{Physical: physical}}
		}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	for _, what := range f.NotChecked {
		invocation.Notifications = append(invocation.Notifications,
			sarifResult{Level: "note", Message: plainMessage("Not checked: " + what.String())})
	}
	run := sarifRun{Invocations: []sarifInvocation{invocation}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "hostwarden", release.String()
	for _, finding := range f.Findings {
		if rule := (sarifRule{finding.Rule}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{Rule: finding.Rule, Level: finding.Severity, Message: plainMessage(finding.summary()),
			Locations: []sarifLocation{finding.Object.location(0)}}
		for i, related := range finding.Related {
			result.Related = append(result.Related, related.location(i+1))
		}
		run.Results = append(run.Results, result)
	}
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

// plainMessage keeps a viewer from finding a link, [text](target), in a user's text.
func plainMessage(text string) sarifMessage {
	return sarifMessage{strings.ReplaceAll(text, "](", "] (")}
}

func (o Object) location(id int) sarifLocation {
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
	return sarifLocation{ID: id, Physical: physicalLocation(file, line), Logical: []sarifLogical{{o.String(), "resource"}}}
}

func physicalLocation(file string, line int) *sarifPhysical {
	if !isFile(file) {
		return nil
	}
	uri := url.URL{Path: repositoryPath(file)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme = "file"
	}
	physical := &sarifPhysical{}
	physical.Artifact.URI, physical.Region.StartLine = uri.String(), max(line, 1)
	return physical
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
