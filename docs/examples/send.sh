#!/bin/sh
# A program for `haricot work`: the job's body is its stdin, and its exit status is the verdict.
address=$(cat)
case $address in
  *@*) echo "sent to $address" ;;
  *)
    [ -n "${DOMAIN:-}" ] || { echo "no domain for $address; set DOMAIN" >&2; exit 1; }
    echo "sent to $address@$DOMAIN"
    ;;
esac
