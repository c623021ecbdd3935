import { defineTool } from 'toolyard';
import { z } from 'zod';

export const credit = defineTool({
  name: 'orders.credit',
  description: 'Works out the credit for a late order.',
  inputSchema: z.object({ totalCents: z.int().min(0), percent: z.number().min(0).max(100) }),
  annotations: { readOnlyHint: true },
  handler: ({ totalCents, percent }) => ({ success: true, data: { cents: Math.round((totalCents * percent) / 100) } }),
});
