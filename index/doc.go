// Package index holds what hostwarden knows about objects without any I/O: their slim forms, the
// functions that index them, host-name algebra and URI patterns.
package index
