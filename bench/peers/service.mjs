// The HTTP service behind the gateway. /items/N answers with N lines, and /orders with what it is sent.
// /v1/chat/completions stands in for a model, and streams the last message back word by word.
import { createServer } from 'node:http';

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
  if (request.method !== 'POST') return send(itemAt(request.url));
  const body = Buffer.concat(await request.toArray());
  if (request.url === '/orders') send(body);
  else send(completionOf(JSON.parse(body)), 'text/event-stream');
}).listen(Number(process.env.PORT), '127.0.0.1');
