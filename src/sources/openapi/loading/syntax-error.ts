import { syntaxProblem } from '../../../platform/config/syntax.js';

/** Names the line, with the same hints as a configuration file gets. */
export function syntaxError(text: string, offset: number, cause: string): Error {
  const before = text.slice(0, offset).replace(/\r\n?/g, '\n');
  const [{ line, message }] = syntaxProblem(before + text.slice(offset), before.length, cause).problems;
  return new Error(`Line ${line} is not ${message}`);
}
