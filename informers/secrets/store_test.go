package secrets

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/sources"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSecret(namespace, name string, secretType corev1.SecretType, patterns ...string) corev1.Secret {
	s := corev1.Secret{Type: secretType, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{}}}
	for i, pattern := range patterns {
		s.Annotations[fmt.Sprint("build.openshift.io/source-secret-match-uri-", i)] = pattern
	}
	return s
}

func storeOn(t testing.TB, api http.HandlerFunc) *Store {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return NewStore(must(informers.NewClient(&rest.Config{Host: server.URL})), sources.Scope{Kinds: sources.Kinds()}, func(informers.Warning) {})
}

// warmStore returns a running store whose informers have listed the Secrets.
func warmStore(t testing.TB, secrets []corev1.Secret) *Store {
	t.Helper()
	store := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case strings.HasPrefix(r.URL.Path, "/apis/"):
			w.WriteHeader(http.StatusServiceUnavailable) // as OpenShift's aggregated API while it is down
		case query.Has("watch"):
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			list := metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
			for _, s := range secrets {
				if query.Get("fieldSelector") == "type="+string(s.Type) {
					list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: s.ObjectMeta})
				}
			}
			_ = json.NewEncoder(w).Encode(list)
		}
	})
	var running sync.WaitGroup
	running.Go(func() { store.Run(t.Context()) })
	t.Cleanup(running.Wait)
	if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return store.Err() == nil, nil
	}) != nil {
		t.Fatal(store.Err())
	}
	return store
}

func describe(matches []sources.Match) []string {
	var lines []string
	for _, m := range matches {
		lines = append(lines, m.Secret.ID()+" "+m.Pattern.String())
	}
	return lines
}

func TestIndexAgreesWithScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	host := func() string {
		return pick("", "", "a.", "A.b.", "a") + pick("example.com", "example.com", "example.com.", "com") + pick("", "", "", ":443", ":22")
	}
	path := func(extra ...string) (p string) {
		for range random.IntN(4) {
			p += pick(append(extra, "a", "b", "/", "org/", "%61", strings.Repeat("long/", 18))...)
		}
		return "/" + p
	}
	var stored []corev1.Secret
	scanned := map[string][]*index.Secret{}
	for i := range 1000 {
		var patterns []string
		for range random.IntN(4) + 30*(i%20/19) { // some have too many for a key each
			patterns = append(patterns, pick("*", "https", "ssh", "bad")+"://"+pick(host(), host(), "*."+host(), "*")+path("*", "*", "*"))
		}
		secretType := pick("Opaque", "kubernetes.io/basic-auth", "kubernetes.io/ssh-auth", "kubernetes.io/tls")
		s := newSecret(pick("team", "team-b"), fmt.Sprint("s", i), corev1.SecretType(secretType), patterns...)
		stored = append(stored, s)
		scanned[s.Namespace] = append(scanned[s.Namespace], must(index.Decode[index.Secret](must(json.Marshal(s)))))
	}
	store := warmStore(t, stored)
	matched := 0
	for range 1000 {
		namespace, uri := pick("team", "team-b"), pick("https://", "http://", "ssh://git@")+host()+path("./")
		clone := must(sources.Kinds()[random.IntN(2)].Clone(uri))
		want := describe(clone.Rank(scanned[namespace]))
		if diff := cmp.Diff(want, describe(clone.Rank(store.Cached(namespace, clone.Repository)))); diff != "" {
			t.Fatalf("%s in %s: %s", uri, namespace, diff)
		}
		matched += min(len(want), 1)
	}
	if matched < 500 {
		t.Errorf("only %d lookups had a match", matched)
	}
}

// repositorySecrets returns n Secrets of one namespace. A third have a host each, a third a
// repository each in one organisation of one forge, and a third an organisation each there.
func repositorySecrets(n int) (secrets []corev1.Secret, uris []string) {
	for i := range n {
		format := []string{"https://git-%05d.example.com/", "https://forge.example.com/org/app-%05d", "https://forge.example.com/org-%05d/"}[i%3]
		prefix := fmt.Sprintf(format, i)
		secrets = append(secrets, newSecret("team", fmt.Sprint("s", i), corev1.SecretTypeBasicAuth, prefix+"*"))
		uris = append(uris, prefix+"app.git")
	}
	return secrets, uris
}

func TestLookupDoesNotScanAHost(t *testing.T) {
	secrets, uris := repositorySecrets(300)
	store := warmStore(t, secrets)
	for i, uri := range uris {
		if found := store.Cached("team", must(index.ParseRepository(uri))); len(found) != 1 || found[0].Name != secrets[i].Name {
			t.Fatalf("%s: got %d candidates, want only %s", uri, len(found), secrets[i].Name)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for _, n := range []int{10, 10000} {
		b.Run(fmt.Sprint("secrets=", n), func(b *testing.B) {
			secrets, uris := repositorySecrets(n)
			store := warmStore(b, secrets)
			for i := 0; b.Loop(); i++ {
				clone := must(sources.Kinds()[0].Clone(uris[i%n]))
				if matches := clone.Rank(store.Cached("team", clone.Repository)); len(matches) != 1 {
					b.Fatalf("got %d matches", len(matches))
				}
			}
		})
	}
}

func TestMayGetSendsTheWholeIdentityAndHidesTheName(t *testing.T) {
	asked := make(chan authorizationv1.SubjectAccessReviewSpec, 1)
	store := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		var review authorizationv1.SubjectAccessReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		asked <- review.Spec
		http.Error(w, "cannot authorize Secret payroll", http.StatusInternalServerError)
	})
	allowed, err := store.MayGet(t.Context(),
		authenticationv1.UserInfo{Username: "dev", UID: "42", Groups: []string{"a", "b"}, Extra: map[string]authenticationv1.ExtraValue{"scopes": {"user:info"}}},
		&index.Secret{Meta: index.Meta{Namespace: "team", Name: "payroll"}})
	if allowed || err == nil || strings.Contains(err.Error(), "payroll") {
		t.Errorf("got %v and error %v, want an error without the Secret's name", allowed, err)
	}
	want := authorizationv1.SubjectAccessReviewSpec{
		User: "dev", UID: "42", Groups: []string{"a", "b"}, Extra: map[string]authorizationv1.ExtraValue{"scopes": {"user:info"}},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Version: "v1", Resource: "secrets", Namespace: "team", Name: "payroll"},
	}
	if diff := cmp.Diff(want, <-asked); diff != "" {
		t.Error(diff)
	}
}

func TestReviewsShareAListThatBeginsAfterThem(t *testing.T) {
	var lists atomic.Int32
	var created atomic.Bool
	begun, proceed := make(chan struct{}), make(chan struct{})
	store := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		list := metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
		if r.URL.Query().Get("fieldSelector") == "type=Opaque" {
			if created.Load() {
				list.Items = []metav1.PartialObjectMetadata{{ObjectMeta: newSecret("team", "new", "", "https://7.example/*").ObjectMeta}}
			}
			if lists.Add(1) == 1 {
				close(begun)
				<-proceed
			}
		}
		_ = json.NewEncoder(w).Encode(list)
	})
	join := func(i int) *sharedList {
		return store.joinNextList(t.Context(), "team", must(index.ParseRepository(fmt.Sprintf("https://%d.example/app", i))))
	}
	first := join(7)
	<-begun
	created.Store(true)
	later := sets.New[*sharedList]()
	for i := range 100 {
		later.Insert(join(i))
	}
	close(proceed)
	second := later.UnsortedList()[0]
	<-second.done
	if len(later) != 1 || lists.Load() != 2 || len(first.found) != 0 || len(second.found) != 1 {
		t.Errorf("%d lists for %d groups found %v, and then %v", lists.Load(), len(later), first.found, second.found)
	}
}
