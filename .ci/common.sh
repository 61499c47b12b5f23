# What the checks have in common. They source this file from the repository's root.
# shellcheck shell=bash

PATH=$PATH:/usr/sbin:/sbin
root=()
if ((EUID)); then root=(sudo --preserve-env env "PATH=$PATH" "HOME=$HOME"); fi

scratch=$(mktemp -d)
policy=
trap 'rm -rf "$scratch"; if [[ $policy ]]; then "${root[@]}" rm "$policy"; fi' EXIT

# install_from_debian PACKAGE...
install_from_debian() {
	# This file keeps Debian from starting the services that it installs.
	if [[ ! -e /usr/sbin/policy-rc.d ]]; then
		policy=/usr/sbin/policy-rc.d
		printf '#!/bin/sh\nexit 101\n' >"$scratch/policy"
		"${root[@]}" install -m 755 "$scratch/policy" "$policy"
	fi
	"${root[@]}" apt-get update -qq
	"${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# install_from_conda PROGRAM FOLDER PACKAGE... installs into a folder of .ci/tools, if the program is missing.
install_from_conda() {
	if ! hash "$1" 2>/dev/null && [[ ! -x .ci/tools/$2/bin/$1 ]]; then
		micromamba create -y -q -p "$PWD/.ci/tools/$2" -c conda-forge "${@:3}"
	fi
}

install_hadoop() {
	if ! hash java mvn ip 2>/dev/null; then install_from_debian default-jre-headless maven iproute2; fi
	install_from_conda kadmin krb5 krb5
	scripts/hdfs-cluster --install
}

# test_on SCRIPT PACKAGE PATTERN [OPTION...] builds outside the script's cluster, which has no
# network, and tests inside. It fails if a test is skipped.
test_on() {
	go test -c -o "$scratch/test" "./$2"
	"${root[@]}" env -C "$2" "$PWD/scripts/$1" "${@:4}" \
		"$scratch/test" -test.run "$3" -test.v -test.parallel 6 -test.timeout 15m | tee "$scratch/log" | grep -v '^=== '
	if grep -e '--- SKIP' "$scratch/log" || ! grep -qe '--- PASS' "$scratch/log"; then
		echo "the tests of $2 that match $3 did not all run" >&2
		return 1
	fi
}
