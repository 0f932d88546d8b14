#!/bin/sh
set -eu
LIMIT=2

pick() {
  total=1
  for i in 1 2; do
    [ "$i" -eq "$LIMIT" ] && continue
    total=$((total + i))
  done
  if [ "$1" -lt 0 ]; then
    echo "negative" >&2
    return 3
  elif test "$1" = 0; then echo 7
  else
    case $1 in
      1) echo one | tr a-z A-Z ;;
      99) echo many ;; # never
      *) cat <<TEXT
total $total
TEXT
    esac
  fi
}

quiet() ( false || true )

for n in -1 0 1 2; do
  pick "$n" || echo "status $?"
done
set +e
(exit 4)
echo "status $?"
quiet
