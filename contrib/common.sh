# shellcheck shell=bash
# What the scripts that build and check share. They source it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
top=$PWD

# shellcheck disable=SC2034 # for the scripts that source this
build_packages=(build-essential autoconf automake pkg-config perl libevent-dev libhwloc-dev
    libpmix-dev zlib1g-dev libjansson-dev libncurses-dev libssl-dev uthash-dev)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those that are missing, without starting their services.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        echo "This is no Debian system; going on in the hope that it has: $*" >&2
        return
    fi
    for package; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    echo "Installing ${missing[*]}"
    # shellcheck disable=SC2016 # for root's shell to expand
    as_root bash -ec '
        policy=/usr/sbin/policy-rc.d
        if [ ! -e $policy ]; then
            trap "rm -f $policy" EXIT
            printf "#!/bin/sh\nexit 101\n" >$policy
            chmod +x $policy
        fi
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$@" >/dev/null
    ' - "${missing[@]}"
}

# build FOLDER PREFIX [OPTION OF CONFIGURE]...
build() {
    local folder=$top/build/$1 prefix=$top/build/$2
    shift 2
    if [ -e config.status ]; then
        echo "This tree was configured in place; run 'make distclean' first." >&2
        exit 1
    fi
    [ -x configure ] || ./autogen.pl
    mkdir -p "$folder"
    (cd "$folder" && "$top/configure" --quiet --prefix="$prefix" "$@")
    make -s -C "$folder" -j"$(nproc)" V=0 install >"$folder/make.log"
}

# run_checks FOLDER NAME...: calls each check_NAME, and leaves the results for count-tests.
run_checks() {
    local name result status=0 cases='' results=$top/build/$1/results
    rm -rf "$results"
    for name in "${@:2}"; do
        echo "Checking $name"
        result=
        # Left of ||, a check would go on after a command that fails.
        "check_$name" &
        wait $! || status=1 result='<failure/>'
        cases+="<testcase name='$name'>$result</testcase>"
    done
    mkdir -p "$results"
    echo "<testsuite>$cases</testsuite>" >"$results/checks.xml"
    return $status
}
