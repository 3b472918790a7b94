// Package webhook owns admission: the HTTPS server, the AdmissionReview protocol and the chains of
// rules. A rule names what it needs as a small interface, so it runs with or without a cluster.
package webhook
