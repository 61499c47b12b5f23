# What the scripts that start test clusters have in common. They source this file, and keep
# the cluster's folder in $dir.
# shellcheck shell=bash disable=SC2154

self=$(realpath "$0")

fail() {
	echo "${self##*/}: $*" >&2
	exit 1
}

# need PACKAGES PROGRAM... fails unless the programs are there.
need() {
	local program
	for program in "${@:2}"; do
		command -v "$program" >/dev/null || fail "$program is missing; install $1"
	done
}

# await WHAT COMMAND... waits for the command to succeed.
await() {
	local deadline=$((SECONDS + 180))
	until "${@:2}" >/dev/null 2>&1; do
		if ((SECONDS > deadline)); then
			tail -n 5 "$dir"/*.log | cut -c -400 >&2
			fail "gave up waiting for $1"
		fi
		sleep 0.2
	done
}

# daemon NAME COMMAND... starts a process that neither holds our output nor hears Ctrl-C.
daemon() {
	setsid "${@:2}" </dev/null >>"$dir/$1.log" 2>&1 &
	echo $! >"$dir/$1.process"
	disown
}

is_gone() { ! kill -0 "$1"; }

# halt NAME [SIGNAL] ends a daemon, if it runs.
halt() {
	local process
	[[ -f $dir/$1.process ]] || return 0
	process=$(<"$dir/$1.process")
	rm "$dir/$1.process"
	kill -"${2:-KILL}" "$process"
	await "$1 to end" is_gone "$process"
}

need_s3() {
	PATH=$PATH:${self%/*/*}/.ci/tools/minio/bin
	need "conda-forge's minio-server" minio
}

start_s3() {
	unset AWS_PROFILE AWS_SESSION_TOKEN AWS_ENDPOINT_URL_S3 AWS_DEFAULT_REGION
	export AWS_ACCESS_KEY_ID=testkey AWS_SECRET_ACCESS_KEY=testsecret AWS_REGION=us-east-1
	export AWS_ENDPOINT_URL=http://127.0.0.1:9000 AWS_EC2_METADATA_DISABLED=true
	MINIO_ROOT_USER=$AWS_ACCESS_KEY_ID MINIO_ROOT_PASSWORD=$AWS_SECRET_ACCESS_KEY \
		MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
		daemon minio minio server --quiet --address 127.0.0.1:9000 --certs-dir "$dir/certs" "$dir/s3"
}

s3_is_ready() (
	exec 3<>/dev/tcp/127.0.0.1/9000
	printf 'GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1:9000\r\n\r\n' >&3
	head -n 1 <&3 | grep -q ' 200 '
)

# enter_namespaces ARGUMENT... runs this script with --inside and the arguments, as the first
# process of namespaces that have no network. All the others end with it.
enter_namespaces() {
	local as_root=() child status=0
	if ((EUID)); then as_root=(--map-root-user); fi
	# In the background, so that a signal is handled at once; env gives it Ctrl-C back.
	MRSTREAM_TEST_CLUSTER=$dir env --default-signal=INT,QUIT \
		unshare "${as_root[@]}" --net --pid --mount --uts --ipc --fork --mount-proc --kill-child \
		"$self" --inside "$@" <&0 &
	child=$!
	trap 'kill -KILL $child' INT TERM HUP
	wait "$child" || status=$?
	wait
	return "$status"
}

# settle_in gives the namespaces a loopback interface, and puts this script on PATH.
settle_in() {
	ip link set lo up
	mkdir "$dir/bin"
	ln -s "$self" "$dir/bin/${self##*/}"
	PATH=$dir/bin:$PATH
}
