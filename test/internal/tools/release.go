package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Release is a version whose interfaces and stored data must keep working.
type Release struct{ Version, Commit string }

// Releases returns them all, oldest first.
func Releases() []Release {
	return []Release{
		{"0.1.0", "1e3d00f6417a058e79d06ef42b6f1b351c4e4c86"},
		{"0.2.0", "4efb5ec72721dd0def801a136113f238effc44b0"},
		{"0.3.0", "7a716c9d80431f539cfe37193cd54c793951de27"},
	}
}

// LatestRelease keeps every promise of the earlier ones.
func LatestRelease() Release { return Releases()[len(Releases())-1] }

// Built is a release, checked out and built as it was shipped.
type Built struct{ Dir, Binary, Chart string }

// Build builds the release from git history, unless it is in .tools already.
func (r Release) Build(ctx context.Context) (Built, error) {
	dir := Path(".tools", "release-"+r.Commit[:7])
	built := Built{Dir: dir, Binary: filepath.Join(dir, "hostwarden"), Chart: filepath.Join(dir, "manifests", "chart")}
	return built, locked("release", func() error {
		if _, err := os.Stat(built.Binary); err == nil {
			return nil
		}
		announce("release " + r.Version + " from git history")
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		archive := filepath.Join(dir, "source.tar")
		if _, err := Run(ctx, Root(), nil, "git", "archive", "--output", archive, r.Commit); err != nil {
			return fmt.Errorf("this clone lacks release %s; get it with git fetch --unshallow: %w", r.Version, err)
		}
		if _, err := Run(ctx, dir, nil, "tar", "-xf", archive); err != nil {
			return err
		}
		return buildStatic(ctx, dir, ThisPlatform(), built.Binary, "")
	})
}
