import { z } from 'zod';
import { ordersOf } from '../../lib/orders.mjs';

const order = z.object({
  id: z.int().min(0),
  reference: z.string().regex(/^R\d+-\w+$/),
  status: z.enum(['open', 'paid', 'shipped', 'returned']),
  placed: z.iso.datetime(),
  gift: z.boolean(),
  note: z.string().max(2000).nullable(),
  tags: z.array(z.string()),
  customer: z.object({
    name: z.string().min(1),
    address: z.object({ city: z.string(), position: z.array(z.number()).length(2) }),
  }),
  lines: z.array(z.object({ title: z.string(), quantity: z.int().positive(), price: z.number().min(0) })),
});
const batch = z.object({ orders: z.array(order) });

export const batchSchema = z.toJSONSchema(batch);

const giveBack = { description: 'Gives back the orders.', handler: async (data) => ({ success: true, data }) };
export const zodTool = { ...giveBack, name: 'orders_zod', inputSchema: batch };
export const schemaTool = { ...giveBack, name: 'orders_schema', inputSchema: batchSchema, outputSchema: batchSchema };

const made = new Map();
export const exportTool = {
  name: 'orders_export',
  description: 'Gives the first orders.',
  inputSchema: z.object({ count: z.int() }),
  handler({ count }) {
    if (!made.has(count)) made.set(count, { orders: ordersOf(count) });
    return { success: true, data: made.get(count) };
  },
};
