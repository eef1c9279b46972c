# shellcheck shell=bash
# A Debian 13 in build/debian13, for the scripts that source this. It needs root.
# shellcheck source=contrib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

system=$top/build/debian13
cache=${XDG_CACHE_HOME:-$HOME/.cache}

# The machine's own source of Debian's packages.
find_mirror() {
    # shellcheck disable=SC2016 # a field of apt's
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | sed -n 1p
}

install_system() {
    local mirror proxy='' packages=("${build_packages[@]}" python3-pytest python3-pytest-timeout
        iproute2)
    install_packages debootstrap
    [ -n "$(find_mirror)" ] || as_root apt-get update -qq
    mirror=$(find_mirror)
    if [ -z "$mirror" ]; then
        echo "apt's settings name no mirror of Debian." >&2
        exit 1
    fi
    eval "$(apt-config shell proxy "Acquire::${mirror%%:*}::Proxy")"
    echo "Installing Debian 13 in $system"
    mkdir -p "$system"
    as_root env ${proxy:+"${mirror%%:*}_proxy=$proxy"} debootstrap --variant=minbase \
        --include="$(IFS=, && echo "${packages[*]}")" trixie "$system" "$mirror" >"$system.log"
    as_root touch "$system/complete"
}

# The mounts end with the command, so removing build/ cannot reach through them.
inside() {
    # shellcheck disable=SC2016 # for root's shell to expand
    as_root unshare --mount bash -ec '
        system=$1 top=$2 cache=$3
        mkdir -p "$cache/orted" "$system$cache/orted" "$system$top"
        mount --bind "$system" "$system"
        mount --bind "$top" "$system$top"
        mount --bind "$cache/orted" "$system$cache/orted"
        for folder in /proc /sys /dev; do mount --rbind $folder "$system$folder"; done
        exec chroot "$system" env -C "$top" XDG_CACHE_HOME="$cache" "${@:4}"
    ' - "$system" "$top" "$cache" "$@"
}

# prepare_system [PACKAGE]...
prepare_system() {
    [ -e "$system/complete" ] || install_system
    # Otherwise make could ask for this machine's version of automake in there.
    ./autogen.pl
    call_inside install_packages "${build_packages[@]}" "$@"
}

# call_inside FUNCTION OF common.sh [ARGUMENT]...
call_inside() {
    # shellcheck disable=SC2016 # for the shell in there to expand
    inside bash -ec '. contrib/common.sh; "$@"' - "$@"
}
