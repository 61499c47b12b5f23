#!/bin/sh
# The first process of a pod: start BUILD SHA256 FOLDER. It finds or downloads the job's
# mrstream, and becomes it. It lies in the job's Secret, beside the files that it reads.
# states.go knows its exit statuses.

has() { command -v "$1" >/dev/null; }

quit() {
	printf '%s\n' "$2" >&2
	exit "$1"
}

# is_ours FILE compares its digest.
is_ours() {
	if has sha256sum; then
		sum=$(sha256sum <"$1")
	elif has python3; then
		sum=$(python3 -I -c 'import hashlib, sys; print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())' <"$1")
	else
		quit 95 "has neither sha256sum nor python3, one of which must check the copy of mrstream"
	fi
	[ "${sum%% *}" = "$digest" ]
}

# fetch FILE keeps the address out of the arguments, which all users of the node can see.
# Only BusyBox's wget has no other way to be told.
fetch() {
	if [ -s "$secret/authorities" ]; then export SSL_CERT_FILE="$secret/authorities" CURL_CA_BUNDLE="$secret/authorities"; fi
	read -r address <"$secret/address"
	if has curl; then
		printf 'url = "%s"\n' "$address" | curl -fsSLg --connect-timeout 8 --speed-time 30 --config - -o "$1"
	elif has python3; then
		python3 -I -c 'import shutil, sys, urllib.request as r; shutil.copyfileobj(r.urlopen(input(), timeout=8), sys.stdout.buffer)' \
			<"$secret/address" >"$1"
	elif wget --version >/dev/null 2>&1; then
		wget -nv -T 8 -t 1 ${SSL_CERT_FILE:+"--ca-certificate=$SSL_CERT_FILE"} -i "$secret/address" -O "$1"
	else
		# Some builds have no -T, and crash if given it.
		case $(wget --help 2>&1) in
		*"-T SEC"*) wget -q -T 8 -O "$1" "$address" ;;
		*) wget -q -O "$1" "$address" ;;
		esac
	fi
}

# find_program SHA256 prints the path of the job's mrstream.
find_program() {
	digest=$1 secret=${0%/*} program=${0%/*/*}/program/mrstream
	if has mrstream && is_ours "$(command -v mrstream)"; then
		command -v mrstream
		return
	fi
	[ -s "$secret/address" ] || quit 95 "does not have this very mrstream on its PATH, and the store of --tmp-dir offers no download"
	has curl || has python3 || has wget || quit 95 "has no python3, curl or wget to download mrstream with, nor this very mrstream on its PATH"
	for pause in 1 2 4 0; do
		if said=$(fetch "$program" 2>&1); then
			said="what arrived has another SHA-256"
			is_ours "$program" && break
		fi
		# Only the last line, and no query, which holds the signature.
		said=${said##*"
"}
		[ "$pause" != 0 ] || quit 96 "${said%%\?*}"
		sleep "$pause"
	done
	chmod 755 "$program"
	said=$("$program" --version 2>&1) || quit 95 "cannot run mrstream ($said); one that you build yourself needs CGO_ENABLED=0"
	printf '%s\n' "$program"
}

# In a subshell, so that its variables replace none of the image's.
mrstream_program=$(find_program "$2") || exit
set -- "$mrstream_program" task "$1" "$MRSTREAM_NODE" "$3/$JOB_COMPLETION_INDEX.batch"
unset MRSTREAM_NODE JOB_COMPLETION_INDEX
case ${HOME:-/} in / | /nonexistent) export HOME=/tmp ;; esac
[ -w "${TMPDIR:-}" ] || export TMPDIR=/tmp
# shellcheck disable=SC1091 # The submitter writes it.
. "${0%/*}/environment"
exec "$@"
