// The transports of the benchmarks' MCP servers. They are minimal, so that the server is never the bottleneck.
import { createServer } from 'node:http';

/**
 * Serves over stdio, or on PORT if the program's argument is `http`. `answer` takes the text of a message, and returns
 * the response as a list of strings or buffers that ends with a newline. The list is empty for a notification.
 */
export const serve = (answer) => (process.argv[2] === 'http' ? serveHttp(answer) : serveStdio(answer));

function serveHttp(answer) {
  createServer((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const pieces = answer(Buffer.concat(chunks).toString());
      if (pieces.length === 0) return response.writeHead(202).end();
      const length = pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
      response.writeHead(200, { 'content-type': 'application/json', 'content-length': length });
      for (const piece of pieces.slice(0, -1)) response.write(piece);
      response.end(pieces.at(-1));
    });
  }).listen(Number(process.env.PORT), '127.0.0.1');
}

function serveStdio(answer) {
  let partial = '';
  process.stdout.on('error', () => process.exit());
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    // The responses to one chunk go out in one write.
    process.stdout.cork();
    for (const piece of lines.flatMap(answer)) process.stdout.write(piece);
    process.stdout.uncork();
  });
}
