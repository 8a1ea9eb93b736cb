# shellcheck shell=bash
# Completion of weft for bash. The program itself says what fits.

# Sets `words` to the words up to the cursor, and `starts` to where each begins in COMP_WORDS.
# bash splits at = and : too, so the pieces that touch are joined again.
_weft_split() {
    local line=${COMP_LINE:0:COMP_POINT} piece i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
            line=${line#"${line%%[![:space:]]*}"}
            words+=('')
            starts+=("$i")
        fi
        piece=${line:0:${#COMP_WORDS[i]}}
        line=${line:${#piece}}
        words[-1]+=${piece#[\"\']}
    done
}

# _weft_paths -f|-d START
_weft_paths() {
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# _weft PROGRAM PART: PART is the end of the current word, which bash will replace.
_weft() {
    local words=() starts=() answer
    _weft_split
    mapfile -t answer < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
    case ${answer[0]-} in
    words)
        local kept=${words[-1]%"$2"}
        COMPREPLY=("${answer[@]:1}")
        COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
        COMPREPLY=("${COMPREPLY[@]#"$kept"}")
        ;;
    files) _weft_paths -f "$2" ;;
    folders) _weft_paths -d "$2" ;;
    command\ *)
        local start=${starts[${answer[0]#* } + 1]}
        if declare -F _command_offset >/dev/null; then # From bash-completion.
            _command_offset "$start"
        elif ((start == COMP_CWORD)) && [[ $2 != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        else
            _weft_paths -f "$2"
        fi
        ;;
    esac
}

complete -F _weft weft
