// Makes a tool from each definition in the file that CATALOGUE names.
import { readFileSync } from 'node:fs';

const definitions = JSON.parse(readFileSync(process.env.CATALOGUE, 'utf8'));
export const tools = definitions.map((definition) => ({ ...definition, handler: () => ({ success: true }) }));
