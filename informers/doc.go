// Package informers owns access to the API server: a small typed JSON client, shared informers that
// decode straight into slim objects, work queues and Events. Each reconciler is a sub-package.
package informers
