import { requirePackage } from '../core/require-package.js';

export const VERSION: string = requirePackage<{ version: string }>('../../package.json').version;
export const USER_AGENT = `toolyard/${VERSION}`;
