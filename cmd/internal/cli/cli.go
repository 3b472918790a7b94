// Package cli owns the command line: the subcommands, their help and their exit codes.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
)

// Exit codes, which are part of the public contract.
const (
	exitOK = 0
	// exitFailed is for findings, and for a server that stops on an error.
	exitFailed    = 1
	exitCannotRun = 2
)

// Streams are a process's standard streams.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Err io.Writer
}

// command is a subcommand.
type command struct {
	name string
	// arguments is the synopsis after the flags; empty if it takes none.
	arguments string
	// words are what the first argument can be, unless that is a file.
	words    []string
	summary  string
	examples []string
	// bind declares the flags, and returns what to run once they are parsed.
	bind func(flags *flag.FlagSet) runner
}

// runner returns an exit code, and an error to print.
type runner func(ctx context.Context, args []string, streams Streams) (int, error)

// Run runs the subcommand that args name, and returns the exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	defer klog.Flush()
	all := commands()
	if len(args) == 0 {
		say(streams.Err, overview(all))
		return exitCannotRun
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		if len(args) == 1 {
			say(streams.Out, overview(all))
			return exitOK
		}
		args = []string{args[1], "--help"}
	case "--version":
		args = []string{"version"}
	}
	c, rest, found := findCommand(all, args)
	if !found {
		say(streams.Err, fmt.Sprintf("hostwarden: unknown command %q\n\n%s", args[0], overview(all)))
		return exitCannotRun
	}
	code, err := c.run(ctx, rest, streams)
	if err != nil {
		say(streams.Err, fmt.Sprintf("hostwarden %s: %v\n", c.name, err))
	}
	return code
}

// findCommand returns a command with the other arguments. Flags may come before its name, as with kubectl,
// and the value of one may be the name of another command.
func findCommand(all []command, args []string) (named command, rest []string, found bool) {
	for at, word := range args {
		i := slices.IndexFunc(all, func(c command) bool { return c.name == word })
		if i < 0 || at > 0 && !strings.HasPrefix(args[0], "-") {
			continue
		}
		flags, _ := all[i].newFlags()
		others, err := parse(flags, args[:at])
		fits := err == nil && len(others) == 0
		if fits || !found { // if none fits, the first says what is wrong
			named, rest, found = all[i], slices.Concat(args[:at], args[at+1:]), true
		}
		if fits {
			break
		}
	}
	return named, rest, found
}

func (c command) newFlags() (*flag.FlagSet, runner) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags, c.bind(flags)
}

func (c command) run(ctx context.Context, args []string, streams Streams) (int, error) {
	flags, run := c.newFlags()
	rest, err := parse(flags, args)
	if err == nil && c.arguments == "" && len(rest) > 0 {
		err = fmt.Errorf("unexpected argument %q", rest[0])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		say(streams.Out, c.help(flags))
		return exitOK, nil
	case err != nil:
		return exitCannotRun, fmt.Errorf("%w; see hostwarden %s --help", err, c.name)
	}
	return run(ctx, rest, streams)
}

// parse takes flags before, between and after the other arguments, as kubectl does.
func parse(flags *flag.FlagSet, args []string) ([]string, error) {
	var rest []string
	args = detachValues(flags, args)
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, errors.New(longFlag.ReplaceAllString(err.Error(), "$1--$2"))
		}
		left := flags.Args()
		if used := len(args) - len(left); len(left) == 0 || used > 0 && args[used-1] == "--" {
			return append(rest, left...), nil
		}
		rest, args = append(rest, left[0]), left[1:]
	}
}

// detachValues reads -owide as -o=wide, as kubectl does.
func detachValues(flags *flag.FlagSet, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch whole := flags.Lookup(name); {
		case !strings.HasPrefix(args[i], "-") || name == "":
		case takesValue(whole) && !hasValue:
			i++
		case whole == nil && takesValue(flags.Lookup(args[i][1:2])):
			args[i] = args[i][:2] + "=" + args[i][2:]
		}
	}
	return args
}

func takesValue(f *flag.Flag) bool { return f != nil && !options.IsSwitch(f) }

// longFlag finds a flag's name in an error of package flag, which writes it with one dash.
var longFlag = regexp.MustCompile(`(flag |for |defined: |argument: )-([a-z][a-z-]+)`)

func overview(all []command) string {
	var out strings.Builder
	out.WriteString("hostwarden keeps Contour hosts unique, generates auth configuration from routes,\n" +
		"and gives builds their source secrets.\n\nUsage: hostwarden COMMAND [flags]\n\nCommands:\n")
	for _, c := range all {
		fmt.Fprintf(&out, "  %-11s %s\n", c.name, c.summary)
	}
	out.WriteString("\nhostwarden COMMAND --help shows its flags and an example.\n")
	return out.String()
}

// help lists a command's own flags first, then those for reaching a cluster, and last the server's settings.
func (c command) help(flags *flag.FlagSet) string {
	sections := []struct{ title, flags string }{
		{title: "Flags"}, {title: "Flags for a cluster"},
		{title: "The server's settings, which are otherwise taken from the cluster, a snapshot or " + manifest.SettingsFile},
	}
	shared, settings := flag.NewFlagSet("", flag.ContinueOnError), options.DefaultSettings()
	bindCluster(shared)
	synopsis := c.name
	flags.VisitAll(func(f *flag.Flag) {
		section := &sections[0]
		switch _, isSetting := settings[f.Name]; {
		case c.name == "serve":
		case isSetting:
			section = &sections[2]
		case shared.Lookup(f.Name) != nil:
			section = &sections[1]
		}
		value, usage := flag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "false"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		section.flags += fmt.Sprintf("  %s\n        %s\n", strings.TrimSpace(spelling(f)+" "+value), usage)
		synopsis = c.name + " [flags]"
	})
	text := fmt.Sprintf("%s.\n\nUsage: hostwarden %s\n\nExample:\n  %s\n",
		c.summary, strings.TrimSpace(synopsis+" "+c.arguments), strings.Join(c.examples, "\n  "))
	for _, section := range sections {
		if section.flags != "" {
			text += "\n" + section.title + ":\n" + section.flags
		}
	}
	return text
}

func spelling(f *flag.Flag) string {
	if len(f.Name) == 1 {
		return "-" + f.Name
	}
	return "--" + f.Name
}

// say writes to a standard stream, where a failure has nowhere to be reported.
func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }
