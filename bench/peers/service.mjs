// The HTTP service behind the gateway. /items/N answers with N lines, and /orders with what it is sent.
// /v1/chat/completions stands in for a model, and streams the last message back word by word.
// If REQUIRED_TOKEN is set, a request without that bearer token gets a 401.
import { createServer } from 'node:http';

const { REQUIRED_TOKEN } = process.env;
const items = new Map();

function itemAt(url) {
  if (!items.has(url)) {
    const length = Number(url.split('/').pop());
    const lines = Array.from({ length }, (_, id) => ({ id, name: `Part ${id}`, price: 9.5 }));
    items.set(url, Buffer.from(JSON.stringify({ lines, name: 'A boxed set' })));
  }
  return items.get(url);
}

function completionOf({ messages }) {
  const words = messages.at(-1).content.split(/(?= )/);
  const usage = { prompt_tokens: words.length, completion_tokens: words.length };
  const chunks = [
    ...words.map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], usage },
  ];
  return Buffer.from(
    [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''),
  );
}

createServer(async (request, response) => {
  const send = (body, type = 'application/json') =>
    response.writeHead(200, { 'content-type': type, 'content-length': body.length }).end(body);
  if (REQUIRED_TOKEN && request.headers.authorization !== `Bearer ${REQUIRED_TOKEN}`)
    return response.writeHead(401).end();
  if (request.method !== 'POST') return send(itemAt(request.url));
  const body = Buffer.concat(await request.toArray());
  if (request.url === '/orders') send(body);
  else send(completionOf(JSON.parse(body)), 'text/event-stream');
}).listen(Number(process.env.PORT), '127.0.0.1');
