#!/bin/bash
# usage: unpack-debian.sh ROOT ARCHITECTURE download|install PACKAGE...
# Unpacks packages of Debian 13 and its backports under ROOT; with `install`, also those that they
# depend on. It needs no root, and nothing outside ROOT changes.
set -euo pipefail
root=$1 architecture=$2 action=$3
shift 3
suite=trixie

# The address that apt already uses for this release's main archive.
configured_mirror() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these fields
    apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk -v release="$release" \
            '($1 == release || $1 ~ /^((old)*stable|testing|unstable|sid)$/) && $2 == "main" && !found++ { print $3 }'
}

# apt with the system's proxies and keys, but with sources and state of its own.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/empty" \
        -o Dir::Etc::Preferences="$work/preferences" -o Dir::Etc::PreferencesParts="$work/empty" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
        -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" \
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Debug::NoLocking=true -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

prepare_apt() {
    local mirror name
    mirror=$(configured_mirror)
    if [ -z "$mirror" ]; then
        echo "deps: apt's sources name no Debian mirror to take packages from" >&2
        exit 2
    fi
    mkdir -p "$work"/{empty,lists/partial,cache/archives/partial}
    touch "$work/status" "$work/preferences"
    for name in $suite $suite-backports; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $name main"
    done >"$work/sources.list"
    private_apt update
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prepare_apt
(cd "$work/cache/archives" &&
    private_apt "$action" -y --download-only --no-install-recommends -t $suite-backports "$@" >/dev/null)
mkdir -p "$root"
for deb in "$work"/cache/archives/*.deb; do dpkg -x "$deb" "$root"; done
