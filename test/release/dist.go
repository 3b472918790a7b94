package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

func dist(ctx context.Context) error {
	dir, chartDir := tools.Path("dist"), os.DirFS(tools.Path("manifests", "chart"))
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	var chart struct{ Version, AppVersion string }
	text, err := fs.ReadFile(chartDir, "Chart.yaml")
	if err = errors.Join(err, yaml.Unmarshal(text, &chart)); err != nil {
		return err
	}
	version := chart.AppVersion
	// The length is fixed and tags are left out, so that every clone of a commit agrees.
	if commit, err := tools.Run(ctx, tools.Root(), nil, "git", "describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"); err == nil {
		version += "+" + strings.TrimSpace(commit)
	}

	var binaries []string
	for _, system := range []string{"linux", "darwin"} {
		for _, arch := range []string{"amd64", "arm64"} {
			path := filepath.Join(dir, "hostwarden-"+system+"-"+arch)
			fmt.Println("Building", filepath.Base(path), version)
			if err := tools.BuildRelease(ctx, tools.Platform{OS: system, Arch: arch}, version, path); err != nil {
				return err
			}
			binaries = append(binaries, path)
		}
	}
	bom, bomErr := sbom(version, binaries)
	archive, archiveErr := packageChart(chartDir)
	manifests, manifestsErr := installYAML(ctx)
	if err := errors.Join(bomErr, archiveErr, manifestsErr,
		os.WriteFile(filepath.Join(dir, "hostwarden.cdx.json"), bom, 0o644),
		os.WriteFile(filepath.Join(dir, "hostwarden-"+chart.Version+".tgz"), archive, 0o644),
		os.WriteFile(filepath.Join(dir, "install.yaml"), []byte(manifests), 0o644),
	); err != nil {
		return err
	}
	sums, err := checksums(os.DirFS(dir))
	fmt.Print(sums)
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "SHA256SUMS"), []byte(sums), 0o644))
}

// packageChart is `helm package` without the times and owners that make each of its archives differ.
func packageChart(chart fs.FS) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	err := eachFile(chart, func(path string, content []byte) error {
		header := &tar.Header{Name: "hostwarden/" + path, Mode: 0o644, Size: int64(len(content)), ModTime: time.Unix(0, 0)}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := archive.Write(content)
		return err
	})
	err = errors.Join(err, archive.Close(), zipped.Close())
	return out.Bytes(), err
}

func checksums(dir fs.FS) (string, error) {
	var sums strings.Builder
	err := eachFile(dir, func(path string, content []byte) error {
		_, err := fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), path)
		return err
	})
	return sums.String(), err
}

// eachFile visits the files that are not hidden, in lexical order.
func eachFile(dir fs.FS, visit func(path string, content []byte) error) error {
	return fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		content, err := fs.ReadFile(dir, path)
		if err != nil {
			return err
		}
		return visit(path, content)
	})
}
