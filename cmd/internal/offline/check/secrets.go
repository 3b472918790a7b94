package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/webhook"
)

// secretCheck is the source-secrets job during one check.
type secretCheck struct {
	*checker
	// fresh has the Secrets that the files create, each with its first definition.
	fresh map[offline.Identity]*offline.Object
}

func (c *checker) prepareSecrets(definitions []*offline.Object) *job {
	s := c.Secrets
	builds := slices.ContainsFunc(definitions, func(d *offline.Object) bool {
		return s.Scope.HasKind(string(d.Kind)) && s.Scope.HasNamespace(d.Namespace)
	})
	c.omit(c.Cluster == nil && builds, "live Secrets (needs --cluster)")
	check := &secretCheck{checker: c, fresh: map[offline.Identity]*offline.Object{}}
	for _, d := range slices.Backward(definitions) {
		if d.Kind == offline.SecretKind && s.Get(d.Namespace, d.Name) == nil {
			check.fresh[d.Identity] = d
		}
	}
	chains := map[offline.Kind]webhook.Reviewer{}
	for _, k := range s.Scope.Kinds {
		chains[offline.Kind(k.Name)] = webhook.BuildChain(k, s)
	}
	return &job{
		chains: chains,
		stored: check.noteStored,
		finish: func() {
			c.omit(builds, "whether the user who creates a build may get its Secret (left to the webhook)")
			for _, k := range sources.Kinds() {
				skipped := c.out.Skipped[k.Name+"."+k.Resource.Group] > 0
				c.omit(skipped && !s.Scope.HasKind(k.Name), "the kind "+k.Name+", which --source-kinds leaves out")
			}
		},
	}
}

func (c *secretCheck) noteStored(d *offline.Object, data []byte, v webhook.Verdict) {
	if d.Kind == offline.SecretKind {
		c.checkSecret(d)
	}
	if !c.Secrets.Scope.HasKind(string(d.Kind)) {
		return
	}
	build := report.Build{Object: d.Describe(), Reason: cmp.Or(v.Reason, strings.Join(v.Warnings, "; "))}
	if match := c.choice.Match; match.Secret != nil {
		build.Secret, build.Pattern, build.Reason = match.Secret.Name, match.Pattern.String(), ""
		secret := c.fresh[offline.Identity{Kind: offline.SecretKind, Namespace: d.Namespace, Name: build.Secret}]
		if secret != nil && secret.Order > d.Order {
			c.out.Add(report.Warning, "order", d.Describe(),
				"its Secret comes later in the files, so kubectl apply would create the build without it; "+
					"put the Secret first", secret.Describe())
		}
	}
	if value, set := d.Metadata.Annotations[sources.ChooseAnnotation]; set && value != "true" && value != "false" {
		c.out.Add(report.Warning, "source-secret", d.Describe(), "the annotation "+sources.ChooseAnnotation+` has no effect; write "true"`)
	}
	c.generated.Builds = append(c.generated.Builds, build)
	// A later definition is an update of the build as the webhook has left it.
	if patched, err := c.choice.Patch.Apply(data); err == nil {
		c.Stored[d.Identity] = patched
	}
}

func (c *secretCheck) checkSecret(d *offline.Object) {
	secret := c.Secrets.Get(d.Namespace, d.Name)
	offline.AddInvalidPatterns(c.out, d.Describe(), secret)
	switch {
	case !secret.Annotated():
	case !c.Secrets.Scope.HasNamespace(d.Namespace):
		c.out.Add(report.Warning, "secret-type", d.Describe(), "its patterns have no effect: --source-namespaces leaves out its namespace")
	case c.Secrets.Scope.Objection(secret.Type) != "":
		c.out.Add(report.Warning, "secret-type", d.Describe(), "its patterns have no effect: "+c.Secrets.Scope.Objection(secret.Type))
	}
}
