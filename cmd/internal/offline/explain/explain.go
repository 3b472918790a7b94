// Package explain owns the command explain, with a file for each of its questions.
package explain

import "github.com/hostwarden/hostwarden/cmd/internal/offline"

type explainer struct{ *offline.World }
