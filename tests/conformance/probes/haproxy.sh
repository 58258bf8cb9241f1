#!/bin/sh
# Asks HAProxy, on the guest's loopback, how many threads it started.
# Usage: haproxy.sh DIRECTORY    which has the program and its libraries
set -eu
config=$(mktemp)
printf 'global\n stats socket ipv4@127.0.0.1:9999\n maxconn 100\n' >"$config"
LD_LIBRARY_PATH=$1 "$1/haproxy" -db -f "$config" &
server=$!
until info=$(echo 'show info' | nc 127.0.0.1 9999 2>/dev/null) && [ -n "$info" ]; do
  kill -0 $server
  sleep 0.1
done
kill $server

field() { echo "$info" | sed -n "s/^$1: \([0-9.]*\).*/\1/p"; }
echo "OBS $(field Version) nbthread $(field Nbthread)"
