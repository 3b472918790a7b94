// Package authgen owns the way from an AuthPolicy to its AuthConfig, its AuthorizationPolicies and its
// status, and the order of the writes that lead there. All of it is a pure function of a View.
//
// It keeps two invariants: every request that is sent to Authorino has a host that one of our
// AuthConfigs covers, and every request that an accepted policy covers is sent to Authorino.
package authgen
