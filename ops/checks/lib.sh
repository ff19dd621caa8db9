# shellcheck shell=bash
# What the parts of ops/check share.

tools=${OPS_TOOLS:-${ops:?}/../target/ops-tools}
declare -rA PERFT=([5]=28837934502 [6]=3257436276501)

ok() { echo "  ok: $*"; }

fail() {
  echo "ops/check: FAILED: $*" >&2
  exit 1
}

# expect WHAT WANTED GOT
expect() {
  [[ $3 == "$2" ]] || fail "$1: wanted '$2', got '$3'"
  ok "$1"
}

# await WHAT COMMAND...: repeats the command until it succeeds, for a minute at most.
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" &>await.log; do
    ((SECONDS < deadline)) || fail "never happened: $1"
    sleep 0.05
  done
  ok "$1"
}

# refuses WHAT PATTERN COMMAND...: the command must fail, and for the reason that the pattern gives.
refuses() {
  if "${@:3}" &>refusal.log; then fail "not refused: $1"; fi
  grep -Eqi -- "$2" refusal.log || fail "refused for another reason: $1"
  ok "refused: $1"
}

# start NAME COMMAND...: runs it in the background, with its output in NAME.log and its id in $!.
start() { "${@:2}" &>"$1.log" & }

# holds JQ-ARGUMENT...: whether the filter is true of standard input, which must not be empty.
holds() { [[ $(jq "$@") == true ]]; }

http() { curl --silent --show-error --fail --max-time 30 "$@"; }

# counts DEPTH [OPTION...]: the farm must give the published count.
counts() { expect "perft $1" "${PERFT[$1]}" "$(timeout 120 "$QFARM" perft "$@" --json 2>client.log | jq -r .nodes)"; }

# hosts LINE...: replaces /etc/hosts within this part.
hosts() {
  printf '%s\n' '127.0.0.1 localhost' "$@" >hosts
  mount --bind hosts /etc/hosts
}

# Makes the tokens and certificates of docs/operations.md, in the current folder.
credentials() {
  local name new=(req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365)
  for name in admin worker view; do "$QFARM" token "$name.token"; done
  openssl "${new[@]}" -subj /CN=farm -keyout ca.key -out ca.pem
  openssl "${new[@]}" -subj /CN=head -keyout head.key -out head.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=DNS:head -addext basicConstraints=CA:FALSE
} &>credentials.log

# as_container NAME: starts qfarm with the {env, args} on standard input, and its volumes in this folder.
as_container() {
  local words
  mapfile -t words < <(jq -r '(.env | to_entries[] | "\(.key)=\(.value)"), env.QFARM,
    (.args[] | sub("=/var/"; "=\(env.PWD)/var/"))')
  start "$1" env "${words[@]}"
}

apt_get() {
  if [[ -z ${apt_updated-} ]]; then
    apt-get update -qq
    apt_updated=1
  fi
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 --no-install-recommends "$@" >/dev/null
}

# install_debian COMMAND:PACKAGE...: for packages that bring no service.
install_debian() {
  local pair missing=()
  for pair; do command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}"); done
  if ((${#missing[@]})); then apt_get install "${missing[@]}"; fi
}

# unpack_debian NAME PACKAGE...: unpacks servers, and the libraries that this machine lacks, in $tools/NAME.
# Installing them would start and enable their services.
unpack_debian() {
  local root=$tools/$1 deb
  [[ ! -e $root/complete ]] || return 0
  mkdir -p "$root/debs/partial"
  apt_get install --download-only --reinstall -o "Dir::Cache::archives=$root/debs" -o APT::Sandbox::User=root "${@:2}"
  for deb in "$root"/debs/*.deb; do dpkg-deb --extract "$deb" "$root"; done
  rm -r "$root/debs"
  touch "$root/complete"
}

# install_conda NAME PACKAGE...: installs from conda-forge in $tools/NAME.
install_conda() {
  local root=$tools/$1
  [[ ! -e $root/complete ]] || return 0
  command -v micromamba >/dev/null || fail "this part needs micromamba, to install ${*:2}"
  micromamba create --quiet --yes --prefix "$root" --override-channels --channel conda-forge "${@:2}"
  touch "$root/complete"
}
