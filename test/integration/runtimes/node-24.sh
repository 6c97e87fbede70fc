#!/usr/bin/env bash
# Runs a command on Debian's Node 24, in a chroot that sees this checkout. It needs root and debootstrap.
#
#   test/integration/runtimes/node-24.sh DIRECTORY [COMMAND...]
#
# The chroot is made in DIRECTORY on first use. With no command, it runs the tests that depend on Node's version:
# the transports, the rules, streams, node:sqlite, and those that need undici 8 from test/integration/servers.
set -euo pipefail

root=$(realpath -m "${1:?Name a directory for the chroot.}")
shift
[ "$#" -gt 0 ] || set -- vitest run --project core --project runtimes --project servers \
  test/http/{dispatcher,fetch,transports} test/rules/rules test/stores test/public/startup \
  test/features/{fetch,intents/large-files,outbox/worker/stopping} \
  test/features/streams/{download,progress,response-stream} sqlite-node http2-connections dd-trace
checkout=$(realpath "$(dirname "$0")/../../..")

make_chroot() {
  local mirror
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
  : "${mirror:?apt knows no Debian mirror. Run apt-get update.}"
  # An older debootstrap has no script named forky. Debian's suites all share sid's.
  debootstrap --variant=minbase --include=nodejs forky "$root" "$mirror" /usr/share/debootstrap/scripts/sid >&2
  cp /etc/hosts "$root/etc/hosts"
  touch "$root/.complete"
}

enter() {
  local root=$1 checkout=$2
  shift 2
  local packages
  mapfile -t packages < <(realpath -qe "$checkout/node_modules" "$checkout/test/integration/servers/node_modules")
  for folder in /dev /proc "$checkout" "${packages[@]}"; do
    mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
  done
  exec chroot "$root" /usr/bin/env -i -C "$checkout" HOME=/root CI="${CI:-}" SKIP_BUILD="${SKIP_BUILD:-}" \
    PATH="$checkout/node_modules/.bin:/usr/bin:/bin" "$@"
}

[ -e "$root/.complete" ] || make_chroot
# The mounts live in a namespace of their own, so they end with the command and DIRECTORY is safe to delete.
export -f enter
exec unshare --mount bash -euc 'enter "$@"' enter "$root" "$checkout" "$@"
