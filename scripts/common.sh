# shellcheck shell=bash
# What the scripts share. Sourcing this file moves to the project's root and makes errors fatal.

set -euo pipefail
SCRIPT=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The system's Python, since another one on PATH would not see the packages that apt installs.
export PYTHON=/usr/bin/python3

heading() {
    if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
        printf '\n\033[1m== %s\033[0m\n' "$*"
    else
        printf '\n== %s\n' "$*"
    fi
}

warn() {
    printf '%s: %s\n' "${SCRIPT#"$PWD"/}" "$*" >&2
}

die() {
    warn "$@"
    exit 1
}

# usage ARGUMENT: answers --help, or a wrong argument, with the comment that opens the script.
usage() {
    local text
    text=$(sed -n '2,/^$/s/^# \{0,1\}//p' "$SCRIPT")
    if [[ $1 == -h || $1 == --help ]]; then
        echo "$text"
        exit 0
    fi
    warn "unknown argument '$1'"
    echo "$text" >&2
    exit 2
}

# expect TEXT COMMAND...: fails unless the command succeeds and prints the text.
expect() {
    local output
    output=$("${@:2}") || die "failed: ${*:2}"
    [[ $output == *"$1"* ]] || die "'$1' is not in the output of: ${*:2}"$'\n'"$output"
}

# Packages -----------------------------------------------------------------------------------------

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_offered() {
    [[ $(LC_ALL=C apt-cache policy "$1" 2>/dev/null) == *Candidate:\ [0-9]* ]]
}

# choose_package 'A|B': prints the first that is installed or on offer, or fails.
choose_package() {
    local name
    for name in ${1//|/ }; do
        if is_installed "$name" || is_offered "$name"; then
            echo "$name"
            return
        fi
    done
    return 1
}

# listed_packages PURPOSE...: prints the entries of scripts/packages for these purposes.
listed_packages() {
    awk -v purposes=" $* " -v kernel="$(uname -r)" \
        'NF && index(purposes, " " $1 " ") { sub("KERNEL", kernel); print $2 }' scripts/packages
}

# missing_packages required|optional PURPOSE...: prints what is still to be installed.
missing_packages() {
    local kind=$1 entry name
    shift
    listed_packages "$@" | while read -r entry; do
        if [[ $kind == required && $entry != *\? ]]; then
            name=$(choose_package "$entry") || name=${entry##*|}
        elif [[ $kind == optional && $entry == *\? ]]; then
            name=$(choose_package "${entry%\?}") || continue
        else
            continue
        fi
        is_installed "$name" || echo "$name"
    done | sort -u
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@")
    if ((EUID == 0)); then
        "${command[@]}"
    else
        command -v sudo >/dev/null && sudo "${command[@]}"
    fi
}

# install_missing required|optional PURPOSE...
install_missing() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0

    heading "Installing ${missing[*]}"
    # Fresh lists can change the choice between alternatives. Stale ones may still serve.
    apt_get update && mapfile -t missing < <(missing_packages "$@")
    if ! apt_get install --yes --no-install-recommends "${missing[@]}" >/dev/null; then
        warn "cannot install packages; as root, run: apt-get install ${missing[*]}"
        return 1
    fi
}

# need_packages PURPOSE...: installs what scripts/packages lists for these, unless it is there.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        warn "this system has no apt; scripts/packages lists what must be installed"
        return
    fi
    # A Node.js from elsewhere serves as well as the system's.
    if [[ " $* " == *" browser "* || " $* " == *" lint "* ]] && ! command -v npm >/dev/null; then
        set -- "$@" node
    fi
    install_missing required "$@" || exit 1
    install_missing optional "$@" || warn "going on without them"
}

# need_powershell: puts pwsh on the PATH. Debian lacks it, so it comes from conda-forge, if at all.
need_powershell() {
    local prefix=$PWD/build/powershell
    if command -v pwsh >/dev/null; then
        return
    fi
    if [[ ! -x $prefix/bin/pwsh ]] && command -v micromamba >/dev/null; then
        heading "Installing PowerShell in build/powershell"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge powershell ||
            warn "going on without PowerShell"
    fi
    export PATH=$PATH:$prefix/bin
}

# need_node_modules: installs what package-lock.json lists, unless it is there.
need_node_modules() {
    if [[ node_modules/.package-lock.json -nt package-lock.json ]]; then
        return
    fi
    if ! command -v npm >/dev/null; then
        warn "npm is not installed"
        return 1
    fi
    heading "Installing node_modules"
    npm ci --ignore-scripts --no-audit --no-fund
}

# Building and testing -----------------------------------------------------------------------------

# configure FOLDER [MESON OPTION...]: makes a build folder, or gives an existing one these options.
configure() {
    local folder=$1 log
    shift
    if [[ -f $folder/build.ninja ]]; then
        set -- --reconfigure "$@"
    fi
    if ! log=$(meson setup "$@" "$folder" 2>&1); then
        echo "$log" >&2
        die "cannot configure $folder"
    fi
}

build_weft() {
    heading "Building build/weft"
    [[ -f build/build.ninja ]] || configure build
    ninja -C build weft
}

# run_tests FOLDER [TEST...]: builds everything there, runs the tests and counts their cases.
run_tests() {
    local folder=$1 status=0
    shift
    ninja -C "$folder"
    rm -f "$folder/meson-logs/testlog.json"
    meson test -C "$folder" --no-rebuild --print-errorlogs "$@" || status=$?
    [[ -s $folder/meson-logs/testlog.json ]] || die "no test ran; see: meson test -C $folder --list"
    "$PYTHON" scripts/count_tests.py "$folder/meson-logs/testlog.json"
    return "$status"
}
