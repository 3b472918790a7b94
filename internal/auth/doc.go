// Package auth owns the judgement: for each Gateway, host and route, which policy is meant to judge, and
// which AuthConfigs a request may reach. A policy's status and its admission follow from that. All of it
// is a pure function of Objects.
//
// A policy's Claim is what it asks for. Each host has one holder among the claims, and Resolve says what
// a policy comes to. docs/architecture.md gives the design.
package auth
