// The floor for a relay. It parses the request, sends it on, and writes the reply's chunks back with only the id
// replaced. It checks nothing. UPSTREAM is the server's address, or COMMAND its program and arguments as JSON.
import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { Pool } from 'undici';

const HEAD = '{"jsonrpc":"2.0","id":';
const [COMMA, NEWLINE] = Buffer.from(',\n');
const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

function reply({ response, id }, chunks) {
  const first = chunks[0].length > 64 ? chunks[0] : Buffer.concat(chunks.splice(0));
  const pieces = [`${HEAD}${id}`, first.subarray(first.indexOf(COMMA, HEAD.length)), ...chunks.slice(1)];
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  response.writeHead(200, ['content-type', 'application/json', 'content-length', String(length)]);
  response.cork();
  for (const piece of pieces) response.write(piece);
  response.end();
}

function overHttp(url) {
  const pool = new Pool(url.origin);
  return (body, waiting) => {
    const chunks = [];
    pool.dispatch(
      { path: url.pathname, method: 'POST', headers, body },
      {
        onRequestStart() {},
        onResponseStart() {},
        onResponseData: (_, chunk) => void chunks.push(chunk),
        onResponseEnd: () => reply(waiting, chunks),
        onResponseError: () => waiting.response.destroy(),
      },
    );
  };
}

/** The upstream server answers in request order, so responses need not be matched by id. */
function overStdio([command, ...args]) {
  const { stdin, stdout } = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const queue = [];
  let chunks = [];
  stdout.on('data', (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, from)) {
      reply(queue.shift(), [...chunks, chunk.subarray(from, end)]);
      [chunks, from] = [[], end + 1];
    }
    if (from < chunk.length) chunks.push(chunk.subarray(from));
  });
  return (body, waiting) => {
    if (!stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    queue.push(waiting);
    stdin.write(`${body}\n`);
  };
}

const { COMMAND, UPSTREAM } = process.env;
const send = COMMAND ? overStdio(JSON.parse(COMMAND)) : overHttp(new URL(UPSTREAM));
let lastId = 0;

createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const message = JSON.parse(Buffer.concat(chunks));
    if (message.id === undefined) response.writeHead(202).end();
    else send(JSON.stringify({ ...message, id: ++lastId }), { response, id: message.id });
  });
}).listen(Number(process.env.PORT), '127.0.0.1');
