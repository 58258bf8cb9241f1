#!/bin/sh
# Counts the workers that nginx starts. It listens on nothing.
# Usage: nginx.sh NGINX
set -eu
work=$(mktemp -d)
: >"$work/log"
cat >"$work/conf" <<CONF
worker_processes auto;
daemon off;
user root root;
pid $work/pid;
error_log $work/log notice;
events {}
CONF

"$1" -p "$work" -e "$work/log" -c "$work/conf" &
master=$!
# From this line on the master blocks signals until it has started every worker.
until grep -q 'start worker processes' "$work/log"; do
  kill -0 $master
  sleep 0.1
done
kill -QUIT $master
wait $master

version=$("$1" -v 2>&1)
echo "OBS ${version##*/} worker_processes $(grep -c 'start worker process [0-9]' "$work/log")"
