// Package tools owns the programs and files that tests, the demo and the benchmarks need. It finds
// them or installs them into .tools, and says so while it does.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const (
	kubernetesVersion = "1.34.3"
	// ContourModule is the Contour whose CRD and binary the tests use.
	ContourModule = "github.com/projectcontour/contour@v1.33.8"
	envtestModule = "sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22"
	helmModule    = "helm.sh/helm/v4/cmd/helm@v4.2.0"
)

// Root returns the top of the checkout, which must hold the working directory.
func Root() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
}

// Path returns a path in the checkout.
func Path(elements ...string) string { return filepath.Join(append([]string{Root()}, elements...)...) }

// Find returns the path of kube-apiserver, kubectl or helm: from KUBEBUILDER_ASSETS, from an
// earlier install, from PATH, or newly installed.
func Find(ctx context.Context, name string) (string, error) {
	dir := Path(".tools", "control-plane")
	var path string
	err := locked("control-plane", func() (err error) {
		for _, folder := range []string{os.Getenv("KUBEBUILDER_ASSETS"), filepath.Join(dir, "bin")} {
			if path, err = exec.LookPath(filepath.Join(folder, name)); folder != "" && err == nil {
				return nil
			}
		}
		if path, err = exec.LookPath(name); err == nil {
			return nil
		}
		path, err = install(ctx, dir, name)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("no %s in KUBEBUILDER_ASSETS or on PATH, and installing it failed: %w", name, err)
	}
	return path, nil
}

func install(ctx context.Context, dir, name string) (string, error) {
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err != nil {
			continue
		}
		announce("kube-apiserver, kubectl and helm from conda-forge")
		_, err := Run(ctx, "", nil, manager, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge",
			"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "kubernetes-helm")
		if err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
		return exec.LookPath(filepath.Join(dir, "bin", name))
	}
	if name == "helm" {
		return goInstall(ctx, helmModule, name)
	}
	announce(name + " with setup-envtest, unless it has it already")
	minor := kubernetesVersion[:strings.LastIndex(kubernetesVersion, ".")]
	assets, err := Run(ctx, "", nil, "go", "run", envtestModule, "use", minor+".x", "--bin-dir", Path(".tools", "envtest"), "-p", "path")
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(strings.TrimSpace(assets), name))
}

// Etcd returns the path of the etcd that test/tools/etcd pins. Packaged ones are older than any current
// cluster's, and the API server then serves lists and watches in another way.
func Etcd(ctx context.Context) (path string, err error) {
	err = locked("etcd", func() error {
		path, err = Run(ctx, Path("test", "tools", "etcd"), []string{"GOWORK=off"}, "go", "tool", "-n", "go.etcd.io/etcd/server/v3")
		return err
	})
	return strings.TrimSpace(path), err
}

// Contour returns the path of the real Contour.
func Contour(ctx context.Context) (string, error) {
	return goInstall(ctx, strings.Replace(ContourModule, "@", "/cmd/contour@", 1), "contour")
}

// Deadcode returns the path of the program that finds unreachable functions.
func Deadcode(ctx context.Context) (string, error) {
	return goInstall(ctx, "golang.org/x/tools/cmd/deadcode@v0.54.0", "deadcode")
}

func goInstall(ctx context.Context, pkg, name string) (string, error) {
	_, version, _ := strings.Cut(pkg, "@")
	path := Path(".tools", name+"-"+version, name)
	return path, locked(name, func() error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		announce(pkg + ", which takes a few minutes")
		_, err := Run(ctx, "", []string{"GOBIN=" + filepath.Dir(path)}, "go", "install", pkg)
		return err
	})
}

// Module returns the folder of a Go module, given as path@version, without touching our go.mod.
func Module(ctx context.Context, module string) (string, error) {
	if _, err := Run(ctx, os.TempDir(), []string{"GOPROXY=off"}, "go", "mod", "download", module); err != nil {
		announce(module + " for its CRDs")
	}
	out, err := Run(ctx, os.TempDir(), nil, "go", "mod", "download", "-json", module)
	if err != nil {
		return "", fmt.Errorf("%w%s", err, out)
	}
	var info struct{ Dir string }
	err = json.Unmarshal([]byte(out), &info)
	return info.Dir, err
}

// Hostwarden builds the checkout and returns the binary, which has the race detector if the caller
// has. HOSTWARDEN_BINARY names a binary to use instead.
//
// With -v=9 or more among the arguments that it is to run with, it never has the race detector: client-go then reads
// the timings that it logs without their lock.
func Hostwarden(ctx context.Context, args ...string) (string, error) {
	if path := os.Getenv("HOSTWARDEN_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	if raceDetector && !slices.ContainsFunc(args, logsTimings.MatchString) {
		return Build(ctx, ".", "hostwarden-race", "-race")
	}
	return Build(ctx, ".", "hostwarden", "-ldflags=-s -w")
}

var logsTimings = regexp.MustCompile(`^--?v=(9|[1-9][0-9]+)$`)

// Build compiles a package of the checkout into bin/.
func Build(ctx context.Context, pkg, name string, flags ...string) (string, error) {
	path := Path("bin", name)
	return path, locked(name, func() error {
		_, err := Run(ctx, Root(), nil, "go", append(append([]string{"build", "-o", path}, flags...), pkg)...)
		return err
	})
}

// Run runs a program to its end and returns its standard output. An error holds its standard error.
func Run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// locked keeps test packages, which run at once, from installing over each other.
func locked(name string, do func() error) error {
	if err := os.MkdirAll(Path(".tools"), 0o755); err != nil {
		return err
	}
	file, err := os.Create(Path(".tools", name+".lock"))
	if err != nil {
		return err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = do()
	}
	return errors.Join(err, file.Close())
}

func announce(what string) { fmt.Fprintf(os.Stderr, "Installing %s ...\n", what) }
