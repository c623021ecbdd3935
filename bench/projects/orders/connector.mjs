import { BaseConnector } from 'toolyard';
import { batchSchema } from './tools.mjs';

export class Shop extends BaseConnector {
  name = 'shop';
  description = 'A shop.';

  getTools() {
    return [{ name: 'shop_put_orders', description: 'Sends orders to the shop.', inputSchema: batchSchema }];
  }

  async executeTool(_toolName, batch) {
    const { data } = await this.httpClient.post('/orders', batch);
    return { content: [{ type: 'text', text: JSON.stringify(data) }] };
  }
}
