package offline

import (
	"bytes"
	"context"
	"errors"

	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

// LoadSchema returns nil if the cluster does not tell what an AuthConfig may hold. Every user may read that.
func (l *Loader) LoadSchema(ctx context.Context) *openapi.Schema {
	if l.cutOff {
		return nil
	}
	spec, err := l.authConfigSchema(ctx)
	if err != nil {
		l.out.Omit("the schema of AuthConfig, which cannot be read: " + err.Error())
		return nil
	}
	return spec
}

func (l *Loader) authConfigSchema(ctx context.Context) (*openapi.Schema, error) {
	version := generated.AuthConfigResource().GroupVersion()
	document, err := l.Client.OpenAPI(ctx, version)
	switch {
	case err != nil:
		return nil, err
	case document == nil:
		return nil, errors.New("its CRD is not installed")
	}
	return openapi.SpecIn(bytes.NewReader(document), version.WithKind("AuthConfig"))
}
