package spec

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/internal/lists"
)

// Credential says which requests a scheme lets through only with one. The weakest is the lowest.
type Credential int

// The values of Credential.
const (
	// NoRequest is for a scheme that takes anyone.
	NoRequest Credential = iota
	// SomeRequests is for one that takes anyone on some condition.
	SomeRequests
	EveryRequest
)

// Summary is how a scheme authenticates. It holds no secret.
type Summary struct {
	// Methods is sorted, and has such as apiKey or anonymous.
	Methods    []string
	Credential Credential
	// Caveat says how a request passes without a credential, where Methods does not.
	Caveat string
	// Conditional says that the scheme has a top-level when, which lets a request skip all of it.
	Conditional bool
	// Issuers has the issuer of each way to authenticate, and "" for one that is no JWT verified against an issuer.
	Issuers []string
}

// Summarize never calls a scheme stronger than it may be.
func Summarize(scheme json.RawMessage) Summary {
	top := FieldsOf(scheme)
	s := Summary{Credential: EveryRequest, Conditional: len(ItemsOf(top["when"])) > 0}
	weaken := func(to Credential, caveat string) {
		if to < s.Credential {
			s.Credential, s.Caveat = to, caveat
		}
	}
	if s.Conditional {
		weaken(SomeRequests, "a request passes unchecked unless the scheme's top-level when is true")
	}
	entries := FieldsOf(top["authentication"])
	for _, name := range entries.Names() {
		entry := FieldsOf(entries[name])
		s.Methods = append(s.Methods, lists.Where(entry.Names(), func(name string) bool {
			return slices.Contains([]string{"anonymous", "apiKey", "jwt", "kubernetesTokenReview", "oauth2Introspection", "plain", "x509"}, name)
		})...)
		s.Issuers = append(s.Issuers, issuerOf(entry))
		switch conditional := len(ItemsOf(entry["when"])) > 0; {
		case entry["anonymous"] != nil && conditional:
			weaken(SomeRequests, "anonymous counts only where its when is true")
		case entry["anonymous"] != nil:
			weaken(NoRequest, "")
		case entry["plain"] != nil:
			weaken(SomeRequests, "plain verifies nothing, and takes any value that the client can set")
		}
	}
	s.Methods, s.Issuers = lists.Set(s.Methods), lists.Set(s.Issuers)
	return s
}

// issuerOf knows the settings that leave a JWT's verification alone. With any other, such as a jwksUrl or a cache
// under a constant name, a request may pass without a token from the issuer.
func issuerOf(entry Fields) string {
	among := func(fields Fields, known ...string) bool {
		return lists.All(fields.Names(), func(name string) bool { return slices.Contains(known, name) })
	}
	jwt := FieldsOf(entry["jwt"])
	if among(entry, "jwt", "credentials", "when", "priority", "metrics", "defaults", "overrides") && among(jwt, "issuerUrl", "ttl", "timeout") {
		return jwt.text("issuerUrl")
	}
	return ""
}

// SchemeWarnings describes where a scheme lets more through than it seems to.
func SchemeWarnings(scheme json.RawMessage) (warnings []string) {
	top := FieldsOf(scheme)
	if len(ItemsOf(top["when"])) > 0 {
		warnings = append(warnings, "spec.authScheme.when: Authorino lets a request through unchecked if this is false or cannot be evaluated; "+
			"prefer spec.rules to say what is checked")
	}
	for _, c := range conditionsIn(top, "authorization") {
		var patterns []pattern
		if json.Unmarshal(c.list, &patterns) == nil && slices.ContainsFunc(patterns, pattern.canFail) {
			warnings = append(warnings, fmt.Sprintf("spec.authScheme.%s: a predicate reads a field that a request may lack, and Authorino then "+
				"skips the rule; test for the field with has() or in, or use a selector", c.field))
		}
	}
	const watched = "authorino.kuadrant.io/managed-by"
	for _, m := range methodsOf(scheme) {
		var selector metav1.LabelSelector
		_ = json.Unmarshal(m.Fields["selector"], &selector) // the AuthConfig CRD refuses what is none
		named := func(r metav1.LabelSelectorRequirement) bool {
			return r.Key == watched && r.Operator == metav1.LabelSelectorOpIn
		}
		if (m.kind == "apiKey" || m.kind == "x509") && selector.MatchLabels[watched] == "" && !slices.ContainsFunc(selector.MatchExpressions, named) {
			warnings = append(warnings, fmt.Sprintf("%s.selector: Authorino watches only the Secrets with the label %s=authorino, so one without "+
				"keeps working after it is deleted; add that label to matchLabels and to the Secrets", m.field(), watched))
		}
	}
	const most = 5
	return warnings[:min(len(warnings), most)]
}
