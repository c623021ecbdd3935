# The configuration of each replica in compose.yaml. Add your sources here.
publicUrl: http://localhost:3000
store: ${STORE_URL}
redis: ${REDIS_URL}
secretKey: ${TOOLYARD_SECRET_KEY}
auth:
  keys:
    operator: { key: "${TOOLYARD_KEY}", role: admin }
