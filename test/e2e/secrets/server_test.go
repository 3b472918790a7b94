package secrets

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestInvalidPatternGetsOneEvent(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Replicas: 2})
	ns := suite.Namespace(t)
	obj := secret(t, ns, "typo", basic, "https://git*.example/*", "https://git.example/*", "")
	e2e.Must(t, suite.Apply(t.Context(), obj, secret(t, ns, "crowded", basic, slices.Repeat([]string{"https://git.example/app"}, 3000)...)))
	const prefix = "Warning InvalidPattern Secret/typo: the pattern in annotation build.openshift.io/source-secret-match-uri-"
	want := []string{
		strings.Replace(prefix, "typo", "crowded", 1) + "* matches nothing: the Secret has 3000 patterns of 69000 bytes, and may have 256 of 32768; use wildcards, or several Secrets\n",
		prefix + "1 matches nothing: a * in its host must be the whole host or the whole first label. " +
			"And the pattern in annotation build.openshift.io/source-secret-match-uri-3 matches nothing: it is empty; write scheme://host/path\n",
	}
	hasEvents := func() error {
		out := suite.MustKubectl(t, "", "get", "events", "-n", ns, "-o",
			`jsonpath={range .items[*]}{.type} {.reason} {.involvedObject.kind}/{.involvedObject.name}: {.message}{"\n"}{end}`)
		if got := slices.Sorted(strings.Lines(out)); !slices.Equal(got, want) {
			return fmt.Errorf("got Events %q, want %q", got, want)
		}
		return nil
	}
	e2e.Eventually(t, hasEvents)
	wantSecret(t, suite.Create(t, buildConfig(t, ns, "https://git.example/app")).Admitted(t), "typo")

	suite.Patch(t, obj, `{"metadata": {"labels": {"edited": "yes"}}}`).Admitted(t)
	d.Replicas[0].Stop()
	e2e.Must(t, d.Replicas[0].Start(t.Context()))
	e2e.Consistently(t, time.Second, hasEvents)
}

func TestNoCredentialIsLogged(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Args: []string{"-v=10"}})
	ns := suite.Namespace(t)
	// kubectl copies the data into an annotation, so it is in the metadata that hostwarden reads.
	suite.MustKubectl(t, fmt.Sprintf(`apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: applied
  annotations:
    build.openshift.io/source-secret-match-uri-1: https://git.example/*
    build.openshift.io/source-secret-match-uri-2: https://me:hunter2-in-a-pattern@git.example/*
stringData: {password: %s}`, password), "apply", "-n", ns, "-f", "-")
	store(t, d, secret(t, ns, "created", sshKey, "ssh://git.example/*"))

	var heard string
	for uri, want := range map[string]string{
		"https://me:hunter2-in-a-uri@git.example/app":   "applied",
		"https://git.example/app?token=hunter2":         "applied",
		"ssh://me:hunter2-in-a-uri@git.example/app":     "created",
		"https://me:hunter2-in-a-uri@other.example/app": "",
		"https://me:hunter2/in-a-uri@git.example/app":   "",
		"me:hunter2-in-a-uri@git.example/app":           "",
	} {
		result := suite.Create(t, buildConfig(t, ns, uri))
		e2e.Must(t, result.Err)
		wantSecret(t, result.Object, want)
		heard += fmt.Sprint(result.Warnings, result.Object.GetAnnotations())
	}
	e2e.Eventually(t, func() error {
		if !strings.Contains(d.Log(), "InvalidPattern on Secret "+ns) {
			return fmt.Errorf("no Event in %s yet", ns)
		}
		return nil
	})
	heard += suite.MustKubectl(t, "", "get", "events", "-n", ns, "-o", "yaml") + d.Log()
	e2e.Contains(t, heard, "Secret applied matches", "Request Body", "as=PartialObjectMetadataList", "it holds user info")
	for line := range strings.Lines(heard) {
		if strings.Contains(line, "hunter2") || strings.Contains(line, base64.StdEncoding.EncodeToString([]byte(password))) {
			t.Errorf("a credential got out: %s", line)
		}
		if strings.Contains(line, "curl") && strings.Contains(line, "/secrets?fieldSelector=type") && !strings.Contains(line, "as=PartialObjectMetadata") {
			t.Errorf("a request for more than metadata: %s", line)
		}
	}
}

func TestStartsWhenABuildAPIAppears(t *testing.T) {
	own := e2e.Own(t)
	d := own.Serve(t, cluster.Options{Features: features, Proxied: true})
	replica, ns := d.Replicas[0], own.Namespace(t)
	e2e.Must(t, own.Apply(t.Context(), secret(t, ns, "early", basic, "https://git.example/*")))
	requests := func(part string) int { return strings.Count(strings.Join(replica.API.Requests(), "\n"), part) }
	e2e.Eventually(t, func() error {
		if requests("/apis/shipwright.io/") < 2 {
			return fmt.Errorf("discovery was not asked again: %q", replica.API.Requests())
		}
		return nil
	})
	page, err := replica.Get("/readyz?verbose")
	e2e.Must(t, err)
	e2e.Contains(t, page, "[ ] source-secrets/secrets: the APIs of BuildConfig and Shipwright's Build are not installed")
	if n := requests("fieldSelector=type"); n > 0 {
		t.Errorf("%d requests for Secrets without a build API", n)
	}

	e2e.Must(t, own.InstallCRDs(t.Context(), cluster.Builds))
	wantSecret(t, own.Create(t, shipwrightBuild(t, ns, "https://git.example/app")).Admitted(t), "early")
	e2e.Eventually(t, func() error {
		if page, _ := replica.Get("/readyz?verbose"); !strings.Contains(page, "[+] source-secrets/secrets") {
			return fmt.Errorf("the cache is not warm:\n%s", page)
		}
		return nil
	})
	if n := strings.Count(d.Log(), "No build API is installed"); n != 1 {
		t.Errorf("the absence was logged %d times", n)
	}
}
