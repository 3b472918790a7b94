package offline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/internal/store"
)

// World is an estate with one definition of each object, in the shapes that the server's own rules ask for.
type World struct {
	*Estate
	Hosts   *HostSet
	Auth    *authSet
	Secrets *secretSet
	// Objects has the definition that counts of each.
	Objects map[Identity]*Object
	// Stored has the form in which a cluster would store each object that the files name.
	Stored map[Identity][]byte
	// Unknown has the kinds of which objects may exist that it lacks: those that are unread, or broken in the files.
	Unknown      sets.Set[Kind]
	hostsInFiles int
}

// LiveWorld returns the world without the files. An object that cannot be read is only noted: the API server stores some
// values that Go refuses, and one team's object must not fail every team's command.
func (e *Estate) LiveWorld(out *report.Header) *World {
	w := &World{
		Estate: e, Hosts: NewHosts(e.Rules), Auth: newAuthSet(e),
		Secrets: &secretSet{Scope: e.Rules.Sources, Builds: map[Identity]*sources.Object{}},
		Objects: map[Identity]*Object{}, Stored: map[Identity][]byte{}, Unknown: e.Unread.Clone(),
	}
	// A team's repository has no grants, and what it does not have may well be there.
	w.Hosts.grantsUnread = e.Unread.Has(GrantKind) || !e.HasLive() && !e.Files.Defines(GrantKind)
	for _, o := range e.Files.Objects {
		w.Stored[o.Identity] = nil
	}
	for _, secret := range e.LiveSecrets {
		w.Secrets.putSecret(secret)
	}
	for _, o := range e.Live {
		if w.Put(o, o.asStored()) == nil {
			continue
		}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(o.asStored(), &fields) // read has decoded it
		delete(fields, "status")
		what := fmt.Sprintf("the status of %s, which cannot be read", o.Describe())
		if err := w.Put(o, Encode(fields)); err != nil {
			what = fmt.Sprintf("%s, which cannot be read: %v", o.Describe(), err)
		}
		out.NoteOnce(report.Note{Text: what})
	}
	return w
}

// World returns the files as they stand, on top of what is live. No rule refuses anything here, so a duplicate shows as one.
func (e *Estate) World(out *report.Header) *World {
	w := e.LiveWorld(out)
	for _, f := range e.Files.Found.Findings {
		if f.Severity == report.Failure {
			w.Unknown.Insert(Kind(f.Object.Kind))
		}
	}
	if len(e.Files.Found.Errors) > 0 { // a file that cannot be read may hold the very policy
		w.Unknown.Insert(PolicyKind)
	}
	for _, o := range e.Files.Objects {
		data, fault := o.asStored(), o.NameFault
		if live := w.Stored[o.Identity]; live != nil {
			data = o.Over(live)
		}
		if fault == "" || o.Kind.HoldsHosts() { // its hosts are worth seeing, and its rows show the fault
			fault = ""
			if err := w.Put(o, data); err != nil {
				fault = err.Error()
			}
		}
		if fault != "" {
			w.Unknown.Insert(o.Kind)
			out.Fail(o.Describe(), fault)
		}
	}
	return w
}

// maxHosts bounds the memory of a command, which keeps much more for a host than its few bytes in a file.
const maxHosts = 250_000

// Put stores an object, in some form, in place of the one of its name.
func (w *World) Put(o *Object, data []byte) (err error) {
	if w.hostsInFiles > maxHosts {
		return fmt.Errorf("the files before it name more than %d hosts; name fewer at a time", maxHosts)
	}
	a := o.Kind.api()
	if a.hosts && w.Rules.Has(options.FQDN) {
		err = w.Hosts.put(o.Kind, data)
	}
	if err == nil && a.auth && w.Rules.Has(options.Auth) {
		err = w.Auth.put(o.Kind, data)
	}
	if o.Kind == SecretKind || w.Rules.Sources.HasKind(string(o.Kind)) {
		err = w.Secrets.put(o.Kind, data)
	}
	if err != nil {
		return err
	}
	if holder := w.Holder(o.Identity); holder != nil && o.InFiles() {
		w.hostsInFiles += len(holder.Hosts)
	}
	if _, named := w.Stored[o.Identity]; named {
		w.Stored[o.Identity] = data
	}
	w.Objects[o.Identity] = o
	return nil
}

// Holder returns what the fqdn job has of an object, or nil.
func (w *World) Holder(id Identity) *hosts.Object {
	if table := w.Hosts.Objects[hosts.Kind(id.Kind)]; table != nil {
		return table.Get(id.Namespace, id.Name)
	}
	return nil
}

// Describe names an object, with its place in the files or else its age.
func (w *World) Describe(k Kind, meta *index.Meta) report.Object {
	if o := w.Objects[Identity{k, meta.Namespace, meta.Name}]; o != nil {
		return o.Describe()
	}
	obj := report.Object{Kind: string(k), Namespace: meta.Namespace, Name: meta.Name}
	if k == SecretKind && meta.Created != 0 { // a live one is no Object
		obj.Created = time.Unix(meta.Created, 0).UTC()
	}
	return obj
}

// OmitJobs notes those of the fqdn and the auth job that are turned off.
func (w *World) OmitJobs(out *report.Header) {
	for _, job := range []options.Feature{options.FQDN, options.Auth} {
		if !w.Rules.Has(job) {
			out.Omit("the " + string(job) + " job, which --features leaves out")
		}
	}
}

// secretSet implements webhook.Secrets, for a user who may read every Secret.
type secretSet struct {
	store.Table[index.Secret]
	Scope sources.Scope
	// Builds has the objects of the scope's kinds.
	Builds map[Identity]*sources.Object
}

func (s *secretSet) put(k Kind, data []byte) error {
	source, isBuild := sources.KindNamed(string(k))
	if !isBuild {
		return decodeInto(data, s.putSecret)
	}
	// The webhook only warns of a build that it cannot read, and so does check.
	if build, err := source.Decode(data); err == nil {
		s.Builds[Identity{k, build.Namespace, build.Name}] = build
	}
	return nil
}

func (s *secretSet) putSecret(secret *index.Secret) {
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	s.Put(types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}, secret, sources.IndexKeys(secret))
}

func (s *secretSet) Covers(namespace string) bool { return s.Scope.HasNamespace(namespace) }

func (s *secretSet) Cached(namespace string, repository index.Repository) []*index.Secret {
	var found []*index.Secret
	for key := range repository.SecretKeys(namespace) {
		found = append(found, s.Find(key)...)
	}
	return found
}

func (s *secretSet) Current(_ context.Context, namespace string, repository index.Repository, _ bool) ([]*index.Secret, error) {
	return s.Cached(namespace, repository), nil
}

func (*secretSet) Unchanged(context.Context, *index.Secret) (bool, error) { return true, nil }

func (*secretSet) MayGet(context.Context, authenticationv1.UserInfo, *index.Secret) (bool, error) {
	return true, nil
}

// AddInvalidPatterns reports each pattern of a Secret that cannot be parsed.
func AddInvalidPatterns(out *report.Findings, obj report.Object, secret *index.Secret) {
	for _, invalid := range secret.Invalid {
		out.Add(report.Failure, "pattern", obj, invalid.String())
	}
}
