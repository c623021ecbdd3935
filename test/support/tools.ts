import { Catalogue } from '../../src/core/catalogue/catalogue.js';

/** A tool that returns its input, unless `fields` overrides the handler. */
export function echoTool(name, fields = {}) {
  return { name, description: 'Gives its input back.', handler: (data) => ({ success: true, data }), ...fields };
}

/** A tool that runs until `finish` is called. `started` resolves to its context. */
export function heldTool(name, fields = {}) {
  const held = {};
  held.started = new Promise((start) => {
    const handler = (_input, context) =>
      new Promise((resolve) => {
        held.finish = (data) => resolve({ success: true, data });
        start(context);
      });
    held.tool = echoTool(name, { handler, ...fields });
  });
  return held;
}

/** Returns the JSON of nested arrays inside an object, with a total depth of `levels`. */
export function nestedJson(levels) {
  return `{"a":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;
}

export function catalogueOf(tools) {
  const catalogue = new Catalogue();
  for (const tool of tools) catalogue.add({ definition: tool }, 'code');
  return catalogue;
}
