package check

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/webhook"
)

// installedSchemes implements webhook.SchemeChecker without the webhook's dry run, which needs the
// right to write. Every user may read the API server's OpenAPI documents.
type installedSchemes struct{ spec *openapi.Schema }

// loadSchemes returns nil if the cluster does not tell what an AuthConfig may hold.
func (c *checker) loadSchemes(ctx context.Context, l *offline.Loader) webhook.SchemeChecker {
	if l.CutOff {
		return nil
	}
	spec, err := authConfigSchema(ctx, l.Cluster)
	if err != nil {
		c.out.Omit("the schema of AuthConfig, which cannot be read: " + err.Error())
		return nil
	}
	c.out.Omit("the CEL rules of the AuthConfig CRD (left to the webhook)")
	return installedSchemes{spec}
}

func authConfigSchema(ctx context.Context, cluster *offline.Cluster) (*openapi.Schema, error) {
	version := generated.AuthConfigResource().GroupVersion()
	document, err := cluster.Client.OpenAPI(ctx, version)
	switch {
	case err != nil:
		return nil, err
	case document == nil:
		return nil, errors.New("its CRD is not installed")
	}
	return openapi.SpecIn(bytes.NewReader(document), version.WithKind("AuthConfig"))
}

func (s installedSchemes) CheckScheme(_ context.Context, p *index.AuthPolicy) (string, error) {
	var scheme map[string]any
	if _ = json.Unmarshal(p.Spec.AuthScheme, &scheme); scheme == nil {
		return "", nil // the rule before has refused it
	}
	scheme["hosts"] = []any{"trial.invalid"}
	const wayOut = "; see kubectl explain authconfig.spec"
	problems := s.spec.Check(scheme, "spec.authScheme")
	switch {
	case problems.Unknown != nil:
		return unknownFields(problems) + ": the installed AuthConfig CRD would drop it, which can let requests through; correct or remove it" + wayOut, nil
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
