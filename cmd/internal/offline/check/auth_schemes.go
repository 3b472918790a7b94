package check

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/webhook"
)

// installedSchemes implements webhook.SchemeChecker without the webhook's dry run, which needs the
// right to write. Every user may read the API server's OpenAPI documents.
type installedSchemes struct{ spec *openapi.Schema }

// schemes returns nil if neither a cluster nor a base tells what an AuthConfig may hold.
func (c *checker) schemes() webhook.SchemeChecker {
	policies := c.Files.Defines(offline.PolicyKind)
	c.omit(policies, "the expressions, selectors and Rego in each authScheme (left to Authorino)")
	if c.Schema == nil {
		return nil
	}
	c.omit(policies, "the CEL rules of the AuthConfig CRD (left to the webhook)")
	return installedSchemes{c.Schema}
}

func (s installedSchemes) CheckScheme(_ context.Context, p *index.AuthPolicy) (string, error) {
	var scheme map[string]any
	_ = json.Unmarshal(p.Spec.AuthScheme, &scheme) // what is no object leaves it nil
	if scheme == nil {
		return "", nil // the rule before has refused it
	}
	scheme["hosts"] = []any{"trial.invalid"}
	const wayOut = "; see kubectl explain authconfig.spec"
	problems := s.spec.Check(scheme, "spec.authScheme")
	switch {
	case problems.Unknown != nil:
		return unknownFields(problems) + ": the installed AuthConfig CRD would drop it, which can let requests through; " +
			"correct or remove it" + wayOut, nil
	case problems.Invalid != nil:
		return "the installed AuthConfig CRD refuses the scheme: " + listProblems(problems.Invalid) + wayOut, nil
	}
	return "", nil
}

func unknownFields(problems openapi.Problems) string {
	var fields []string
	for _, path := range problems.Unknown {
		fields = append(fields, fmt.Sprintf("unknown field %q", path))
	}
	return listProblems(fields)
}
