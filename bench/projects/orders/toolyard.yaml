port: ${PORT:-3000}
tools: [tools.mjs]
# By default a result of 100 KB is stored, and the caller gets only a short notice. That would be unfair to the peers.
results: { inlineBytes: 1048576 }
