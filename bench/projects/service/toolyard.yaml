port: ${PORT:-3000}
tools: [connector.mjs, ../echo/tools.mjs]
connectors:
  shop: { apiUrl: "${UPSTREAM}", apiKey: a-key-for-the-benchmark }
openapi:
  store: { spec: openapi.json, baseUrl: "${UPSTREAM}", apiKey: a-key-for-the-benchmark }
