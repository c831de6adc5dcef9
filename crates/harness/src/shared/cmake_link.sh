#!/bin/sh
# Runs a link command, and keeps its folder and words beside its output so that iron can repeat it.
previous=
for word; do
    if [ "$previous" = -o ]; then printf '%s\0' "$PWD" "$@" >"$word.link"; fi
    previous=$word
done
exec "$@"
