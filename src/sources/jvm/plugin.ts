import { z } from 'zod';
import { section } from '../../platform/config/fields.js';
import { defineSource } from '../../platform/plugin.js';

const path = z.string().min(1);

const application = section({
  classpath: z
    .union([path.transform((only) => [only]), z.array(path).min(1, 'Name at least one jar or folder.')], {
      error: 'Must be a path, or a list of paths.',
    })
    .describe('Class folders, jars, wars and wildcards. If several contain a class, the first is used.'),
  release: z.int().min(8).default(25).describe('The Java version to use when reading multi-release jars.'),
});

export const jvm = defineSource({
  key: 'jvm',
  description: 'Java applications whose classes are described, by name.',
  nameSchema: z.string().regex(/^\w[\w.-]*$/, 'A name takes letters, digits, `_`, `-` and `.`.'),
  schema: application,
  open: async (settings, host) => (await import('./source.js')).openJvm(settings, host),
});

export type JvmSettings = z.output<typeof application>;
