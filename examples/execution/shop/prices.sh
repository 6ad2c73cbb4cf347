# Prices are in cents.

discounted() {
  echo $(($1 - $2))
}
