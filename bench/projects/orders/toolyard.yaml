port: ${PORT:-3000}
tools: [tools.mjs]
# By default a result of 100 KB is stored, and the caller gets a short notice: less than the peers send.
results: { inlineBytes: 1048576 }
