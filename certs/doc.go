// Package certs owns the serving certificate: either files that are reloaded when they change, or
// leaves from a CA that the replicas share, renew and publish themselves.
package certs
