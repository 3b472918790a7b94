package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
)

func completionCommand() command {
	return command{
		name:      "completion",
		arguments: "bash | zsh",
		words:     []string{"bash", "zsh"},
		summary:   "Print a script that completes commands and flags in a shell",
		examples: []string{
			"hostwarden completion bash > ~/.local/share/bash-completion/completions/hostwarden",
			"source <(hostwarden completion zsh)",
		},
		bind: func(*flag.FlagSet) runner {
			return func(_ context.Context, args []string, streams Streams) (int, error) {
				script, known := map[string]string{"bash": bashScript, "zsh": zshScript}[strings.Join(args, " ")]
				if !known {
					return exitCannotRun, errors.New("name a shell: bash or zsh")
				}
				say(streams.Out, strings.Replace(script, "CANDIDATES\n", candidatesFunction(commands()), 1))
				return exitOK, nil
			}
		},
	}
}

// candidatesFunction returns a function for both shells. It takes the command, the previous word and the
// current one, and prints what may stand there. Printing nothing leaves it to file names.
func candidatesFunction(all []command) string {
	var names []string
	var cases strings.Builder
	add := func(pattern string, words []string) {
		fmt.Fprintf(&cases, "    %s) echo '%s' ;;\n", pattern, strings.Join(words, " "))
	}
	for _, c := range all {
		names = append(names, c.name)
		flags, _ := c.newFlags()
		spellings := []string{"--help"}
		flags.VisitAll(func(f *flag.Flag) {
			spellings = append(spellings, spelling(f))
			if values, ok := f.Value.(*choice); ok {
				add(c.name+":"+spelling(f)+":*", values.words())
			}
		})
		add(c.name+":*:-*", spellings)
		if c.words != nil {
			add(c.name+":"+c.name+":*", c.words)
		}
	}
	add(":*|help:help:*", names)
	return "_hostwarden_candidates() {\n  case \"$1:$2:$3\" in\n" + cases.String() + "  esac\n}\n"
}

const bashScript = `CANDIDATES

_hostwarden() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} command=
  ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
  # bash makes a word of the = in --output=json.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi
  COMPREPLY=($(compgen -W "$(_hostwarden_candidates "$command" "$previous" "$current")" -- "$current"))
}

complete -o default -F _hostwarden hostwarden
`

const zshScript = `#compdef hostwarden

CANDIDATES

_hostwarden() {
  local command= previous=${words[CURRENT-1]}
  ((CURRENT > 2)) && command=${words[2]}
  compset -P '-*=' && previous=${IPREFIX%=}
  local -a candidates=($(_hostwarden_candidates "$command" "$previous" "$PREFIX"))
  if ((${#candidates})); then compadd -a candidates; else _files; fi
}

if [[ ${funcstack[1]} == _hostwarden ]]; then _hostwarden; else compdef _hostwarden hostwarden; fi
`
