package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
)

// authSchemeRule: the installed AuthConfig CRD must take the scheme whole. A field that it drops, such
// as a misspelt authorization, would fail open.
type authSchemeRule struct{ schemes SchemeChecker }

func (r authSchemeRule) check(ctx context.Context, req *request[index.AuthPolicy]) Verdict {
	problem, err := r.schemes.CheckScheme(ctx, req.object)
	switch {
	case err != nil:
		return retryLater("hostwarden cannot check spec.authScheme now: %v", err)
	case problem != "":
		return refuse("%s", problem)
	}
	return Verdict{}
}
