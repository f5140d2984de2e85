# shellcheck shell=bash
# Completes wattpath's commands and options from its own help, and anything else as a file.
_wattpath() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -o bashdefault -F _wattpath wattpath
