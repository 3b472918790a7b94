package options

import (
	"flag"

	"github.com/hostwarden/hostwarden/internal/auth"
)

// AuthRules is the auth job's part of Rules.
type AuthRules struct{ auth auth.Options }

// AuthOptions returns what generation depends on.
func (r Rules) AuthOptions() auth.Options {
	opts := r.auth
	opts.PlatformNamespaces = r.PlatformNamespaces
	return opts
}

func bindAuthRules(flags *flag.FlagSet) func() (AuthRules, error) {
	var opts auth.Options
	flags.StringVar(&opts.Provider, "auth-provider", "kuadrant-authorization", "the `name` of the Istio extension provider that leads to Authorino")
	flags.BoolVar(&opts.AllowCatchAllHost, "allow-catch-all-host", false, "accept an AuthPolicy whose hosts come to *")
	gateways := flags.String("auth-gateways", "", "the `Gateways` that count, each as namespace or namespace/name; if empty, all")
	labels := flags.String("auth-config-labels", "", "`labels` for every AuthConfig, as key=value, for an Authorino that selects by label")
	return func() (_ AuthRules, err error) {
		if err := auth.CheckProvider(opts.Provider); err != nil {
			return AuthRules{}, flagError("auth-provider", err)
		}
		opts.Gateways = splitList(*gateways)
		for _, gateway := range opts.Gateways {
			if err := auth.CheckGateway(gateway); err != nil {
				return AuthRules{}, flagError("auth-gateways", err)
			}
		}
		opts.ConfigLabels, err = auth.ParseConfigLabels(*labels)
		if err != nil {
			return AuthRules{}, flagError("auth-config-labels", err)
		}
		return AuthRules{opts}, nil
	}
}
