package offline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/reservations"
	"github.com/hostwarden/hostwarden/informers/secrets"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Cluster is a live cluster, which is only read.
type Cluster struct {
	Client *informers.Client
	// Namespace is the one that the user has asked about, if any. What they may not read is then noted, and is no error.
	Namespace string
	// ServerNamespace is the one that hostwarden runs in.
	ServerNamespace string
	// Unsettled is why the installed settings could not be read, if that is a fault. Any answer may then be wrong.
	Unsettled error
	// Installed is nil unless hostwarden's Deployment has been found.
	Installed *Installation
	// Guessed says that the installed settings could not be read, and nothing stands in for them.
	Guessed bool

	listedNamespaces bool
}

// loader fills an estate from its cluster.
type loader struct {
	*Estate
	// base stands in for what the user may not list.
	base []*Object
	// cutOff is set once the cluster has not answered, or not let us in. Nothing more is asked then.
	cutOff bool
	// answered is whether any read has succeeded.
	answered bool
}

func (l *loader) load(ctx context.Context, need Need) {
	if l.Cluster.Unsettled != nil {
		l.read(ctx, deployments, "", true, func() error { return l.Cluster.Unsettled })
	}
	for _, a := range apis() {
		if need.ForFiles && l.Files.Defines(a.Kind) {
			need.Hosts, need.Auth = need.Hosts || a.hosts, need.Auth || a.auth
		}
	}
	need.Hosts, need.Auth = need.Hosts && l.Rules.Has(options.FQDN), need.Auth && l.Rules.Has(options.Auth)
	l.loadKinds(ctx, need)
	if l.Rules.Has(options.SourceSecrets) {
		for _, namespace := range l.secretNamespaces(need) {
			l.loadSecrets(ctx, namespace, need)
		}
	}
	if need.Auth && (need.Schema || need.ForFiles && l.Files.Defines(PolicyKind)) {
		l.loadSchema(ctx)
	}
	if need.Pending && need.Hosts {
		l.loadPending(ctx)
	}
	if need.Health && l.Cluster.Installed != nil {
		l.loadHealth(ctx)
	}
	if l.Asked() != "" && !l.answered && len(l.gaps.Errors) == 0 && len(l.Unread) > 0 {
		l.gaps.Errors = append(l.gaps.Errors, report.Error{Message: "nothing in namespace " + l.Asked() + " can be read"})
	}
}

// loadKinds lists the policies first, since the auth job needs nothing else where there is none.
func (l *loader) loadKinds(ctx context.Context, need Need) {
	// A team that asks about its own namespace gets what answer there is, unless its files cannot be judged.
	insists := func(k Kind) bool { return l.Asked() == "" || l.Files.Defines(k) }
	if need.Auth {
		l.list(ctx, PolicyKind.api(), insists(PolicyKind))
	}
	hasPolicies := need.Auth && (len(l.Live) > 0 || l.Files.Defines(PolicyKind))
	namesPorts := slices.ContainsFunc(slices.Concat(l.Live, l.Files.Objects), (*Object).namesPorts)
	for _, a := range apis() {
		holder := hosts.Kind(a.Kind)
		forHosts := need.Hosts && slices.Contains(l.Rules.HostKinds, holder) && l.Rules.Competition().Requires(holder)
		forAuth := hasPolicies && slices.Contains([]Kind{RouteKind, GatewayKind, NamespaceKind}, a.Kind)
		forJob := need.Hosts && a.hosts || need.Auth && a.auth || need.External && a.external && a.readUnder(l.Rules)
		wanted := forJob || need.OwnSecrets && a.Kind == NamespaceKind
		if wanted && a.Kind != PolicyKind && (a.Kind != serviceKind || namesPorts) {
			l.list(ctx, a, (forHosts || forAuth) && insists(a.Kind))
		}
	}
	if need.Hosts && need.External {
		n := 0
		_ = l.each(ctx, api{resource: traefikRoutes}, informers.Selection{}, func(*Object) { n++ }) // few may list them, and few have them
		if n > 0 {
			l.gaps.Omit("the hosts in " + report.Plural(n, "IngressRoute") + "; " + traefikWayOut)
		}
	}
}

// read runs one read, in a namespace or with "" anywhere, and reports whether it came to an end. An API that is not
// installed has no objects. One that is forbidden is an error if it is required, and else a note.
func (l *loader) read(ctx context.Context, resource schema.GroupVersionResource, namespace string, required bool, do func() error) bool {
	if l.cutOff {
		return false
	}
	name, err := resource.GroupResource().String(), do()
	var status apierrors.APIStatus
	switch {
	case err == nil:
		l.answered = true
		return true
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && l.lacks(ctx, resource):
		if required {
			l.gaps.NoteOnce(report.Note{Text: fmt.Sprintf("the API %s/%s, which is not installed", name, resource.Version)})
		}
		return true
	case apierrors.IsForbidden(err) && !required:
		text := ", which you may not read"
		if namespace != "" {
			text = " in namespace " + namespace + text
		}
		l.gaps.NoteOnce(report.Note{Forbidden: true, Resource: resource.GroupResource(), Text: text})
		return false
	case apierrors.IsForbidden(err) && namespace+l.Asked() == "":
		err = fmt.Errorf("%w; with -n, the answer is for one namespace", err)
	case !errors.As(err, &status) || apierrors.IsUnauthorized(err):
		l.cutOff = true
	}
	l.gaps.Errors = append(l.gaps.Errors, report.Error{Resource: name, Message: "cannot be read: " + err.Error()})
	return false
}

// lacks reports whether the cluster has a resource in no version. It refuses a user before it looks for the resource.
func (l *loader) lacks(ctx context.Context, resource schema.GroupVersionResource) bool {
	versions := []string{resource.Version}
	if i := slices.IndexFunc(apis(), func(a api) bool { return a.resource == resource }); i >= 0 {
		versions = append(versions, apis()[i].older...)
	}
	return resource.Group != "" && lists.All(versions, func(version string) bool {
		served, err := l.Cluster.Client.Serves(ctx, resource.GroupResource().WithVersion(version))
		return err == nil && !served
	})
}

// list reads a kind in all namespaces. A user who may not gets their own namespace, and the rest from the base.
func (l *loader) list(ctx context.Context, a api, required bool) {
	keep := func(o *Object) { l.Live = append(l.Live, o) }
	err := l.each(ctx, a, informers.Selection{}, keep)
	if a.Kind == NamespaceKind {
		l.Cluster.listedNamespaces = err == nil
	}
	own, ownIsLive := l.Asked(), false
	if apierrors.IsForbidden(err) && own != "" && !a.clusterScoped {
		ownIsLive = l.each(ctx, a, informers.Selection{Namespace: own}, keep) == nil
	}
	switch note := (report.Note{Resource: a.resource.GroupResource()}); {
	case apierrors.IsForbidden(err) && l.Base != nil && !a.generated && !l.lacks(ctx, a.resource):
		fromBase := lists.Where(l.base, func(o *Object) bool { return o.Kind == a.Kind && (!ownIsLive || o.Namespace != own) })
		l.Live, l.answered = append(l.Live, fromBase...), true
		note.Text = ", as far as they have changed since --base"
		l.gaps.NoteOnce(note)
	case ownIsLive:
		l.Unread.Insert(a.Kind)
		note.Forbidden, note.Text, l.answered = true, " outside namespace "+own+", which you may not list", true
		l.gaps.NoteOnce(note)
	case !l.read(ctx, a.resource, "", required && (own == "" || !a.clusterScoped), func() error { return err }):
		l.Unread.Insert(a.Kind)
	}
}

// wireObject is an object of any kind, as JSON.
type wireObject struct {
	index.Meta
	json json.RawMessage
}

// Fill implements index.Slim.
func (o *wireObject) Fill(decode func(wire any) error) error { return decode(&o.json) }

func (l *loader) each(ctx context.Context, a api, sel informers.Selection, visit func(*Object)) error {
	if l.cutOff {
		return errors.New("the cluster does not answer")
	}
	resource := informers.NewResource[wireObject](l.Cluster.Client, a.resource).OrVersions(a.older...)
	_, err := resource.Each(ctx, sel, func(wire *wireObject) {
		o := &Object{Identity: Identity{Kind: a.Kind}, JSON: wire.json, stored: true}
		_ = utiljson.Unmarshal(o.JSON, &o.parts) // the API server has judged its metadata
		o.Namespace, o.Name = o.Metadata.Namespace, o.Metadata.Name
		visit(o)
	})
	return err
}

// secretNamespaces returns those whose Secrets and builds are needed. "" stands for all.
func (l *loader) secretNamespaces(need Need) []string {
	scope := l.Rules.Sources
	var namespaces []string
	switch {
	case need.Secrets && l.Asked() == "":
		return scope.NamespacesToList()
	case need.Secrets || need.OwnSecrets:
		namespaces = []string{l.Namespace}
	case need.ForFiles:
		for _, o := range lists.Where(l.Files.Objects, func(o *Object) bool { return scope.HasKind(string(o.Kind)) }) {
			namespaces = append(namespaces, o.Namespace)
		}
	}
	return lists.Where(lists.Set(namespaces), scope.HasNamespace)
}

// loadSecrets reads builds only beside the metadata of their Secrets, or each chosen Secret would seem to be gone.
func (l *loader) loadSecrets(ctx context.Context, namespace string, need Need) {
	if !l.read(ctx, index.SecretResource(), namespace, !need.Secrets || l.Asked() == "", func() error {
		return secrets.Each(ctx, l.Cluster.Client, namespace, func(s *index.Secret) { l.LiveSecrets = append(l.LiveSecrets, s) })
	}) {
		l.Unread.Insert(SecretKind)
		return
	}
	for _, k := range l.Rules.Sources.Kinds {
		if a := Kind(k.Name).api(); !need.ForFiles || l.Files.Defines(a.Kind) {
			l.read(ctx, a.resource, namespace, need.ForFiles, func() error {
				return l.each(ctx, a, informers.Selection{Namespace: namespace}, func(o *Object) { l.Live = append(l.Live, o) })
			})
		}
	}
}

// loadSchema asks what an AuthConfig may hold, which every user may read.
func (l *loader) loadSchema(ctx context.Context) {
	if l.cutOff {
		return
	}
	kind := AuthConfigKind.GroupVersionKind()
	document, err := l.Cluster.Client.OpenAPI(ctx, kind.GroupVersion())
	if err == nil && document == nil {
		err = errors.New("its CRD is not installed")
	}
	if err == nil {
		l.Schema, err = openapi.SpecIn(bytes.NewReader(document), kind)
	}
	if err != nil {
		l.Schema = nil
		l.gaps.Omit("the schema of AuthConfig, which cannot be read: " + err.Error())
	}
}

func (l *loader) loadPending(ctx context.Context) {
	if l.read(ctx, leases, "", l.Asked() == "", func() (err error) {
		l.Pending, err = reservations.ReadPending(ctx, l.Cluster.Client, l.Cluster.ServerNamespace)
		return err
	}) {
		l.Ledger = l.Cluster.ServerNamespace
	}
}

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	leases      = coordinationv1.SchemeGroupVersion.WithResource("leases")
)

// InstalledName is the chart's name for the Deployment.
const InstalledName = "hostwarden"

// ErrNoInstallation says that the cluster has no Deployment of hostwarden.
var ErrNoInstallation = errors.New("the cluster has no Deployment hostwarden")

// Installation is hostwarden as a cluster runs it.
type Installation struct {
	Namespace string
	// Version is that of the chart, and empty in manifests of the user's own.
	Version string
	// Args are those of its serve command.
	Args          []string
	ReadyReplicas int32
}

func (i Installation) String() string { return "Deployment " + i.Namespace + "/" + InstalledName }

// Installation finds hostwarden in a namespace, or failing that and with anywhere set, in any.
func (c *Cluster) Installation(ctx context.Context, namespace string, anywhere bool) (Installation, error) {
	resource := informers.NewResource[appsv1.Deployment](c.Client, deployments)
	var found []Installation
	consider := func(d *appsv1.Deployment) {
		if args := serveArgs(d.Spec.Template.Spec.Containers); args != nil {
			found = append(found, Installation{d.Namespace, d.Labels["app.kubernetes.io/version"], args, d.Status.ReadyReplicas})
		}
	}
	d, err := resource.Get(ctx, namespace, InstalledName)
	if err == nil {
		consider(d)
	} else if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) { // the user may be allowed to list, and not to get
		_, err = resource.Each(ctx, informers.Named(namespace, InstalledName), consider)
	}
	if err == nil && found == nil && anywhere {
		_, err = resource.Each(ctx, informers.Named("", InstalledName), consider)
	}
	switch {
	case err != nil:
		return Installation{}, err
	case len(found) == 0:
		return Installation{}, ErrNoInstallation
	case len(found) > 1:
		// Any team can make a Deployment of that name, so none is preferred.
		return Installation{}, fmt.Errorf("there are both %s and %s; choose with --server-namespace", found[0], found[1])
	}
	return found[0], nil
}

func serveArgs(containers []corev1.Container) []string {
	for _, container := range containers {
		words := slices.Concat(container.Command, container.Args)
		if i := slices.Index(words, "serve"); i >= 0 {
			return words[i+1:]
		}
	}
	return nil
}

// loadHealth finds what keeps the installation from its work, as far as the user may look.
func (l *loader) loadHealth(ctx context.Context) {
	client, namespace := l.Cluster.Client, l.Cluster.Installed.Namespace
	if l.Asked() != "" && l.Asked() != namespace {
		return
	}
	// A configuration may be written by hand, so this goes by the path.
	const path = "/v1/validate"
	callsUs := func(w admissionregistrationv1.ValidatingWebhook) bool {
		if service := w.ClientConfig.Service; service != nil {
			return service.Namespace == namespace && service.Path != nil && strings.HasPrefix(*service.Path, path)
		}
		return w.ClientConfig.URL != nil && strings.Contains(*w.ClientConfig.URL, path)
	}
	type configuration = admissionregistrationv1.ValidatingWebhookConfiguration
	configurations := admissionregistrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	l.read(ctx, configurations, "", false, func() error {
		found := false
		_, err := informers.NewResource[configuration](client, configurations).Each(ctx, informers.Selection{}, func(c *configuration) {
			found = found || slices.ContainsFunc(c.Webhooks, callsUs)
		})
		l.NoWebhook = err == nil && !found
		return err
	})
	l.read(ctx, leases, "", false, func() error {
		lease, err := informers.NewResource[coordinationv1.Lease](client, leases).Lookup(ctx, namespace, informers.LeaderLease)
		l.NoLeader = err == nil && (lease == nil || !isHeld(lease.Spec))
		return err
	})
}

func isHeld(lease coordinationv1.LeaseSpec) bool {
	const skew = time.Minute // this clock is not the replica's
	return lease.HolderIdentity != nil && *lease.HolderIdentity != "" && lease.RenewTime != nil && time.Since(lease.RenewTime.Time) <= skew
}
