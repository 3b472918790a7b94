package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// settle works out the rules: the flags over the installed settings, or without those over the snapshot's or the file's.
// What it returns for the report is nil if there is nothing to say.
func (o *offlineFlags) settle(ctx context.Context, src *offline.Source) (*report.Settings, error) {
	cluster, forbidden := src.Cluster, false
	var said report.Settings
	var base options.Settings
	if cluster != nil {
		switch installed, err := o.installation(ctx, cluster); {
		case err == nil:
			cluster.Installed = &installed
			base, said.Source, cluster.ServerNamespace = options.SettingsInArgs(installed.Args), installed.String(), installed.Namespace
			if slices.ContainsFunc(installed.Args, func(arg string) bool { return strings.Contains(arg, "-config-file-path") }) {
				said.Fallback = "what it takes from its --config-file-path cannot be read"
			}
		case errors.Is(err, offline.ErrNoInstallation):
			said.Fallback = err.Error()
		case apierrors.IsForbidden(err):
			said.Fallback, forbidden = "you may not read the Deployment hostwarden", true
		default:
			cluster.Unsettled = err
		}
	}
	if base == nil && src.Base != nil && src.Base.File != "" {
		base, said.Source = src.Base.Settings, src.Base.File
	}
	if base == nil {
		var err error
		base, said.Source, err = settingsFor(o.files)
		if err != nil {
			return nil, err
		}
	}
	rules, err := o.overlay(base, &said)
	src.Rules, o.settings = rules, said.Values
	if forbidden && base == nil {
		cluster.Guessed = true
	}
	if said.Source+said.Fallback == "" {
		return nil, err
	}
	return &said, err
}

func (o *offlineFlags) overlay(base options.Settings, said *report.Settings) (options.Rules, error) {
	given := options.GivenSettings(o.flags)
	values := options.DefaultSettings()
	maps.Copy(values, base)
	maps.Copy(values, given)
	said.Values, said.Flags = values, slices.Sorted(maps.Keys(given))
	rules, err := values.Rules()
	if err != nil && said.Source != "" {
		err = fmt.Errorf("%w (with the settings from %s)", err, said.Source)
	}
	return rules, err
}

// settingsFor reads the file that is in or above the inputs, or else in or above the working folder.
func settingsFor(paths []string) (_ options.Settings, file string, _ error) {
	for _, path := range paths {
		switch found := nearestSettings(path); {
		case path == "-" || found == "":
		case file != "" && found != file:
			return nil, "", fmt.Errorf("the inputs lie under both %s and %s; run the command once for each", file, found)
		default:
			file = found
		}
	}
	if file == "" {
		file = nearestSettings(".")
	}
	if file == "" {
		return nil, "", nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, "", err
	}
	settings, err := options.ParseSettings(data)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", file, err)
	}
	return settings, file, nil
}

// nearestSettings returns a path from the working folder, or "".
func nearestSettings(start string) string {
	working, _ := os.Getwd() // without one, only absolute paths are found
	dir, err := filepath.Abs(start)
	for above := ""; err == nil && dir != above; dir, above = filepath.Dir(dir), dir {
		file := filepath.Join(dir, manifest.SettingsFile)
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		if relative, err := filepath.Rel(working, file); err == nil {
			return relative
		}
		return file
	}
	return ""
}

func configCommand() command {
	return command{
		name:     "config",
		summary:  "Print a cluster's installed settings, as the file that the commands read without one",
		examples: []string{"hostwarden config > " + manifest.SettingsFile},
		bind: func(flags *flag.FlagSet) runner {
			common := bindCluster(flags)
			return func(ctx context.Context, _ []string, streams Streams) (int, error) {
				if err := common.printSettings(ctx, streams.Out); err != nil {
					return exitCannotRun, errors.New(report.Safe(err.Error()))
				}
				return exitOK, nil
			}
		},
	}
}

func (o *offlineFlags) printSettings(ctx context.Context, out io.Writer) error {
	cluster, _, err := o.connect()
	if err != nil {
		return err
	}
	ctx, cancel := o.withTimeout(ctx)
	defer cancel()
	installed, err := o.installation(ctx, cluster)
	if err != nil {
		return fmt.Errorf("cannot read the installed settings: %w", err)
	}
	said := report.Settings{Source: installed.String()}
	if _, err := o.overlay(options.SettingsInArgs(installed.Args), &said); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "# The settings of %s, from hostwarden config.\n%s", installed, options.Settings(said.Values).YAML())
	return err
}
