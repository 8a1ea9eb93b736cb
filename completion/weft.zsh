#compdef weft
# Completion of weft for zsh. The program itself says what fits.

local program=${(Q)words[1]} line start
local -a answer offers
answer=("${(@f)$(${program/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" \
    2>/dev/null)}")

case $answer[1] in
words)
    # Only the last name of a list or an expression is shown in the menu.
    compset -P '*[^[:alnum:]_-]'
    start=${(Q)IPREFIX}
    for line in $answer[2,-1]; do
        line=${${line#"$start"}%$'\t'}
        offers+=("${line/$'\t'/:}")
    done
    _describe weft offers
    ;;
files)
    compset -P 1 '--*='
    _files
    ;;
folders)
    compset -P 1 '--*='
    _files -/
    ;;
command\ *)
    start=$((${answer[1]#* } + 1))
    shift $start words
    ((CURRENT -= start))
    _normal
    ;;
*) return 1 ;;
esac
