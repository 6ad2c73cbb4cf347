set -e
. ./prices.sh
check() {
  discounted "$1" "$2" > result
  [ "$(cat result)" = "$3" ] || { echo "$2% off $1 gave $(cat result), not $3"; exit 1; }
}
check 100 10 90
check 250 20 200
echo "2 passed"
