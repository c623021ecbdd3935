import { expect, test } from 'vitest';
import { settingsSchema } from './settings.js';

test.each([
  ['https://tools.example/', 'https://tools.example'],
  ['https://tools.example/team/', 'https://tools.example/team'],
  ['https://tools.example/team', 'https://tools.example/team'],
])('the publicUrl %s is read as %s, so that a path can follow it', (written, read) => {
  expect(settingsSchema.parse({ publicUrl: written }).publicUrl).toBe(read);
});
