import { startGateway } from '../support/gateway.js';

/** A gateway with the database `db`. `query` gives a call's whole result, and `rows` fails the test on an error. */
export async function openDatabase(settings) {
  const { registry, gateway, url } = await startGateway([], { databases: { db: settings }, results: false });
  const query = (query, params, context) => registry.execute('db.query', { query, params }, context);
  const rows = async (text, params) => {
    const { data, error } = await query(text, params);
    if (error) throw new Error(`${text}: ${error.message}`);
    return data.rows;
  };
  return { registry, gateway, url, query, rows };
}
