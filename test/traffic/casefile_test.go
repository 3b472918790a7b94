//go:build traffic

package traffic

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
)

// caseFile is a file in cases/, whose README.md has the format.
type caseFile struct {
	values []string
	steps  []*step
	// sections are the headings in docs/auth.md whose manifests it takes.
	sections []string
}

type step struct {
	replicasDown bool
	writes       []write
	// sends are for a cluster with hostwarden, and unguarded for one without.
	sends, unguarded []send
	conditions       []wantedCondition
}

// write is an object to apply, or else the arguments of kubectl.
type write struct {
	object  *unstructured.Unstructured
	kubectl []string
	// refusal is a text that the write must be refused with.
	refusal      string
	mayBeRefused bool
}

type send struct {
	request stack.Request
	// want is the pattern as it is written.
	want    string
	matches func(answer string) bool
}

type wantedCondition struct{ policy, kind, pattern string }

const manual = "docs/auth.md"

var (
	directive = regexp.MustCompile(`^# (STEP.*|may be refused$|[a-z]+(?: hostwarden)?:) ?(.*)$`)
	issuerURL = regexp.MustCompile(`(issuerUrl: "?|issuers: \["?)https://sso\.corp\.example`)
)

func readCase(t *testing.T, path string) *caseFile {
	t.Helper()
	text, err := os.ReadFile(path)
	e2e.Must(t, err)
	c := &caseFile{steps: []*step{{}}}
	// next has what the comments so far say of the next write, and manifest its lines so far.
	var next write
	var manifest string
	flush := func() {
		objects, err := cluster.Parse("---\n" + issuerURL.ReplaceAllString(manifest, "${1}"+issuer.URL))
		e2e.Must(t, err)
		for _, next.object = range objects {
			c.last().writes, next = append(c.last().writes, next), write{}
		}
		manifest = ""
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		found := directive.FindStringSubmatch(line)
		if found == nil {
			manifest += line + "\n"
			continue
		}
		flush()
		switch word, rest, now := found[1], found[2], c.last(); word {
		case "STEP", "STEP while no replica runs":
			c.steps = append(c.steps, &step{replicasDown: word != "STEP"})
		case "values:":
			c.values = append(c.values, strings.Fields(rest)...)
		case "recipe:":
			c.sections, manifest = append(c.sections, rest), e2e.Manifests(t, manual, rest)
			flush()
		case "refused:":
			next.refusal = rest
		case "may be refused":
			next.mayBeRefused = true
		case "kubectl:":
			now.writes = append(now.writes, write{kubectl: strings.Fields(rest)})
		case "send:":
			now.sends = append(now.sends, readSend(t, rest))
		case "without hostwarden:":
			now.unguarded = append(now.unguarded, readSend(t, rest))
		case "condition:":
			policy, wanted, _ := strings.Cut(rest, " ")
			kind, pattern, _ := strings.Cut(wanted, " => ")
			now.conditions = append(now.conditions, wantedCondition{policy, kind, pattern})
		default:
			t.Fatalf("%s: unknown line %q", path, line)
		}
	}
	flush()
	return c
}

func (c *caseFile) last() *step { return c.steps[len(c.steps)-1] }

// objects returns all that the case writes, in any step.
func (c *caseFile) objects() (objects []*unstructured.Unstructured) {
	for _, s := range c.steps {
		for _, w := range s.writes {
			if w.object != nil {
				objects = append(objects, w.object)
			}
		}
	}
	return objects
}

// readSend reads "METHOD TARGET name=value... => [not] PATTERN".
func readSend(t *testing.T, line string) send {
	t.Helper()
	text, want, found := strings.Cut(line, " => ")
	if !found {
		t.Fatalf("no answer in %q", line)
	}
	pattern, negated := strings.CutPrefix(want, "not ")
	if !negated {
		pattern = `^(?:` + pattern + `)(?: |$)`
	}
	compiled, err := regexp.Compile(pattern)
	e2e.Must(t, err)
	return send{readRequest(t, text), want, func(answer string) bool { return compiled.MatchString(answer) != negated }}
}

func readRequest(t *testing.T, text string) stack.Request {
	t.Helper()
	fields := strings.Fields(strings.NewReplacer("{token}", issuer.token, "{jwt}", istioToken()).Replace(text))
	r := stack.Request{Method: fields[0], Target: fields[1]}
	for _, pair := range fields[2:] {
		switch name, value, _ := strings.Cut(pair, "="); {
		case name == "Host" && r.Host == "":
			r.Host = value
		case name == "sni":
			r.SNI = value
		case name == "key":
			r.Key = value
		case name == "port":
			var err error
			r.Port, err = strconv.Atoi(value)
			e2e.Must(t, err)
		default:
			r.Headers = append(r.Headers, name+": "+value)
		}
	}
	if r.Port == 0 {
		r.Port = map[bool]int{false: 8080, true: 8443}[r.SNI != ""]
	}
	return r
}
