# shellcheck shell=bash
# Completion of prun and ortectl in bash. The options come from their --help.

# _orted_offer WORDS: those that start like the word at the cursor.
_orted_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# _orted_read_options HELP: fills the caller's `values` with what follows each option.
_orted_read_options() {
    local line name IFS=$', \n' entry='^  (-[^ ,]+(, -[^ ,]+)*) ([^ ]*( VALUE)?)'
    while IFS= read -r line; do
        [[ $line =~ $entry ]] || continue
        for name in ${BASH_REMATCH[1]}; do values[$name]=${BASH_REMATCH[3]}; done
    done <<<"$1"
}

# Offers nothing unless the value is one of a few words, so that bash falls back on files.
_orted_offer_value() {
    [[ $1 != [a-z]*\|* ]] || _orted_offer "${1//|/ }" "$2"
}

_orted_prun() {
    local -A values
    local word words awaited=() in_program=
    _orted_read_options "$("${1/#\~/$HOME}" --help 2>/dev/null)"
    # Not COMP_WORDS, which bash also splits at the : and = in a value.
    word=${COMP_LINE:0:COMP_POINT}.
    read -ra words <<<"$word"
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $word == : ]]; then
            in_program=
        elif ((${#awaited[@]})); then
            awaited=("${awaited[@]:1}")
        elif [[ $word == -* && ! $in_program ]]; then
            read -ra awaited <<<"${values[$word]-${values[-$word]-}}"
        else
            in_program=yes
        fi
    done
    if [[ $in_program ]]; then
        return
    elif ((${#awaited[@]})); then
        _orted_offer_value "${awaited[0]}" "$2"
    elif [[ ${words[-1]} == -*=* ]]; then
        _orted_offer_value "${values[${words[-1]%%=*}]-}" "$2"
    elif [[ $2 == -* ]]; then
        _orted_offer "${!values[*]}" "$2"
    elif [[ $2 != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    fi
}

_orted_ortectl() {
    local -A values
    local help command=${COMP_WORDS[1]//[^a-z]/}
    help=$("${1/#\~/$HOME}" --help 2>/dev/null)
    if ((COMP_CWORD == 1)); then
        _orted_offer "$(sed -n 's/^  \([a-z]\+\).*/\1/p' <<<"$help")" "$2"
    elif [[ $2 == -* && $command == start ]]; then
        _orted_read_options "$help"
        _orted_offer "${!values[*]}" "$2"
    elif [[ $2 == -* ]]; then
        _orted_offer "$(grep -E "^(Usage:|  $command) " <<<"$help" | grep -oE -- '--?[a-z]+')" "$2"
    fi
}

complete -o default -F _orted_prun prun
complete -o default -F _orted_ortectl ortectl
