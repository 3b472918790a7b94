// Command lint checks the project's own constraints: its dependencies, the direction of its imports,
// that it has no unreachable code, the size of its binary, and its chart.
package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

const (
	maxModules = 50
	maxBytes   = 36_000_000
)

func main() {
	ctx := context.Background()
	_, chartErr := cluster.Helm(ctx, "lint", "--strict", "--kube-version", "1.34.0", "manifests/chart")
	if err := errors.Join(checkImports(ctx), checkReachable(ctx), checkBinary(ctx), chartErr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// checkImports looks at imports and not at go.mod, where a comment can call any module indirect.
func checkImports(ctx context.Context) error {
	const format = `{{$p := .ImportPath}}{{range .Imports}}{{$p}} {{.}} code{{"\n"}}{{end}}` +
		`{{range .TestImports}}{{$p}} {{.}} test{{"\n"}}{{end}}{{range .XTestImports}}{{$p}} {{.}} test{{"\n"}}{{end}}`
	out, err := tools.Run(ctx, tools.Root(), nil, "go", "list", "-tags=history,traffic,image", "-f", format, "./...")
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 3 {
			err = errors.Join(err, checkImport(fields[0], fields[1], fields[2] == "test"))
		}
	}
	return err
}

// checkReachable fails on a function that the binary links and can never call. One that only tests call belongs in a test file.
func checkReachable(ctx context.Context) error {
	deadcode, err := tools.Deadcode(ctx)
	if err != nil {
		return err
	}
	out, err := tools.Run(ctx, tools.Root(), nil, deadcode, "-filter", "^"+module, ".")
	if err == nil && out != "" {
		return errors.New(strings.TrimSpace(out))
	}
	return err
}

func checkBinary(ctx context.Context) error {
	path := tools.Path("bin", "hostwarden-static")
	if err := tools.BuildRelease(ctx, tools.ThisPlatform(), "lint", path); err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	modules := len(info.Deps) + 1
	summary := fmt.Sprintf("%d linked modules of at most %d, %.1f MB of at most %d", modules, maxModules, float64(file.Size())/1e6,
		maxBytes/1_000_000)
	if modules > maxModules || file.Size() > maxBytes {
		return errors.New("the binary is too large: " + summary)
	}
	fmt.Println(summary)
	return nil
}
