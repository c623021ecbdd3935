// Answers "Why is order 7 late, and what do we owe the customer?" with the steps that a model would take.
//   TOOLYARD_KEY=… node ask.mjs http://127.0.0.1:3000/mcp
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const client = new Client({ name: 'ask', version: '1.0.0' });
const headers = { Authorization: `Bearer ${process.env.TOOLYARD_KEY}` };
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit: { headers } }));

async function call(name, input) {
  const { isError, content } = await client.callTool({ name, arguments: input });
  if (isError) throw new Error(content[0].text);
  return content[0].text;
}

/** Searches for a tool, and runs the best match. */
async function use(query, input) {
  const [{ name }] = JSON.parse(await call('tools_search', { query })).tools;
  console.log(`${query} → ${name}`);
  return call('tools_read', { name, arguments: input });
}

const sql = { query: 'SELECT * FROM orders WHERE id = $1', params: [7] };
const [order] = JSON.parse(await use('run a SQL statement on the database', sql)).rows;

const classes = JSON.parse(await use('enum values of a Java class', { classNames: ['shop.OrderStatus'] }));
const status = classes['shop.OrderStatus'].enumValues[order.status];

const [issue] = JSON.parse(await use('search issues across repositories', { state: 'open' })).body;

const [customer] = JSON.parse(await use('open nodes in the knowledge graph', { names: [order.customer] })).entities;
const [tier] = customer.observations;

const policy = await use('read a text file', { path: 'late-orders.md' });
const percent = Number(new RegExp(`${tier}: (\\d+)%`).exec(policy)[1]);

const { cents } = JSON.parse(await use('credit for a late order', { totalCents: order.total_cents, percent }));

console.log(`Order ${order.id} is ${status}. See issue #${issue.number}, "${issue.title}".`);
console.log(`${customer.name} is a ${tier} customer, and is owed ${(cents / 100).toFixed(2)}.`);
await client.close();
