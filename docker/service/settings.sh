# Sets what make-secrets.sh made, where the variable is not set already.
if [ -s /secrets/key/value ]; then
  export NIGHTJAR_SECRET_KEY="${NIGHTJAR_SECRET_KEY:-$(cat /secrets/key/value)}"
fi
if [ -s /secrets/postgres/value ]; then
  export NIGHTJAR_DATABASE_URL="${NIGHTJAR_DATABASE_URL:-postgresql://nightjar:$(cat /secrets/postgres/value)@postgres/nightjar}"
fi
if [ -s /secrets/redis/value ]; then
  export NIGHTJAR_REDIS_URL="${NIGHTJAR_REDIS_URL:-redis://:$(cat /secrets/redis/value)@redis}"
fi
