package report

import (
	"fmt"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
)

// github writes workflow commands, which GitHub Actions shows on the lines of a pull request.
func (f *Findings) github(p *printer) {
	for _, e := range f.Errors {
		p.annotation(Failure, e.File, e.Line, "hostwarden", e.summary())
	}
	for _, finding := range f.Findings {
		p.annotation(finding.Severity, finding.Object.File, finding.Object.Line, "hostwarden "+finding.Rule, finding.summary())
	}
	f.summary(p)
}

func (p *printer) annotation(severity Severity, file string, line int, title, message string) {
	property := strings.NewReplacer("%", "%25", ",", "%2C", ":", "%3A").Replace
	var place string
	if isFile(file) {
		place = fmt.Sprintf("file=%s,line=%d,", property(repositoryPath(file)), max(line, 1))
	}
	// Line ends, which would begin a new command, are escaped as in all text.
	p.line("::%s %stitle=%s::%s", severity, place, property(title), strings.ReplaceAll(message, "%", "%25"))
}

func isFile(file string) bool { return file != "" && file != manifest.Stdin }

// summary is a finding in one line, for a format that has fields for its place and rule.
func (f Finding) summary() string {
	text := f.Object.titled() + ": " + f.Message
	const most = 5
	for _, related := range f.Related[:min(len(f.Related), most)] {
		text += "; see " + related.Described()
	}
	return text
}

func (e Error) summary() string {
	switch {
	case e.Resource != "":
		return e.Resource + ": " + e.Message
	case e.File == manifest.Stdin:
		return position(e.File, e.Line) + ": " + e.Message
	}
	return e.Message
}
