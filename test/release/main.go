// Command release makes what is shipped: `kinds` writes the chart's tables of kinds, `manifests` prints
// install.yaml, and `dist` fills dist/.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

func main() {
	var err error
	switch ctx := context.Background(); strings.Join(os.Args[1:], " ") {
	case "kinds":
		err = writeKindFiles()
	case "manifests":
		var manifests string
		manifests, err = installYAML(ctx)
		fmt.Print(manifests)
	case "dist":
		err = dist(ctx)
	default:
		err = errors.New("usage: release kinds|manifests|dist")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var (
	sourceComment = regexp.MustCompile(`(?m)^# Source: .*\n`)
	kindLine      = regexp.MustCompile(`(?m)^kind: (\w+)$`)
)

// installYAML renders the chart in an order and spacing of our own, which no helm version changes.
func installYAML(ctx context.Context) (string, error) {
	rendered, err := cluster.Helm(ctx, "template", "hostwarden", "manifests/chart", "--namespace", cluster.Namespace,
		"--kube-version", "1.34.0", "--set", "createNamespace=true")
	if err != nil {
		return "", err
	}
	var documents []string
	for document := range strings.SplitSeq("\n"+sourceComment.ReplaceAllString(rendered, ""), "\n---\n") {
		if kindLine.MatchString(document) {
			documents = append(documents, strings.TrimSpace(document))
		}
	}
	slices.SortFunc(documents, func(a, b string) int {
		a, b = kindLine.FindStringSubmatch(a)[1], kindLine.FindStringSubmatch(b)[1]
		return cmp.Or(cmp.Compare(stage(a), stage(b)), cmp.Compare(a, b))
	})
	const header = "# Generated from manifests/chart by `make manifests`. Do not edit.\n" +
		"# The image is a placeholder: docs/install.md shows how to build yours and put it in.\n"
	return header + strings.Join(documents, "\n---\n") + "\n", nil
}

func stage(kind string) int {
	switch {
	case kind == "Namespace":
		return 0
	case kind == "Deployment" || kind == "FlowSchema":
		return 2
	case strings.HasSuffix(kind, "WebhookConfiguration"):
		return 3
	default:
		return 1
	}
}
