package options

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// Settings are values of the flags behind Rules, by the flag's name. They carry a server's rules to the commands.
type Settings map[string]string

func ruleFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	BindRules(flags)
	return flags
}

// DefaultSettings returns every setting with its default.
func DefaultSettings() Settings {
	s := Settings{}
	ruleFlags().VisitAll(func(f *flag.Flag) { s[f.Name] = f.DefValue })
	return s
}

// GivenSettings returns those that a command line has set.
func GivenSettings(flags *flag.FlagSet) Settings {
	s, known := Settings{}, ruleFlags()
	flags.Visit(func(f *flag.Flag) {
		if known.Lookup(f.Name) != nil {
			s[f.Name] = f.Value.String()
		}
	})
	return s
}

// SettingsInArgs picks them out of a server's arguments, which may be of another version.
func SettingsInArgs(args []string) Settings {
	s, known := Settings{}, ruleFlags()
	for i, arg := range args {
		name, value, inline := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch f := known.Lookup(name); {
		case f == nil || !strings.HasPrefix(arg, "-"):
		case inline:
			s[name] = value
		case IsSwitch(f):
			s[name] = "true"
		case i+1 < len(args):
			s[name] = args[i+1]
		}
	}
	return s
}

// IsSwitch reports whether a flag needs no value.
func IsSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

// ParseSettings reads YAML with a key for each flag. A list stands for its items with commas between them.
func ParseSettings(data []byte) (Settings, error) {
	var fields map[string]any
	if yaml.UnmarshalStrict(data, &fields) != nil {
		return nil, errors.New("it is not a YAML map with one key for each setting; hostwarden config prints such a file")
	}
	s, known := Settings{}, DefaultSettings()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if _, ok := known[name]; !ok {
			return nil, fmt.Errorf("%q is no setting; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		items, isList := fields[name].([]any)
		if !isList {
			items = []any{fields[name]}
		}
		var words []string
		for _, item := range items {
			switch item.(type) {
			case nil:
			case map[string]any, []any:
				return nil, fmt.Errorf("%s must be a value as for its flag, or a list of values", name)
			default:
				words = append(words, fmt.Sprint(item))
			}
		}
		s[name] = strings.Join(words, ",")
	}
	return s, nil
}

// YAML returns what ParseSettings reads.
func (s Settings) YAML() (text string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		text += fmt.Sprintf("%s: %q\n", name, s[name])
	}
	return text
}

// Rules returns the checked values.
func (s Settings) Rules() (Rules, error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	rules := BindRules(flags)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if err := flags.Set(name, s[name]); err != nil {
			return Rules{}, flagError(name, fmt.Errorf("%q: %w", s[name], err))
		}
	}
	return rules()
}
