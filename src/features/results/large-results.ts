import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { OWN_SOURCE } from '../../core/catalogue/entry.js';
import { ToolError, toToolError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { mayExceed, type Outcome, outcomeOf } from '../../core/outcome.js';
import { type Download, downloadRoute } from '../../platform/links/download.js';
import type { Feature, Host } from '../../platform/plugin.js';
import { admittingNotice, noticeOf } from './notice.js';
import { type Payload, payloadOf, payloadOver } from './payload.js';
import type { ResultSettings } from './plugin.js';
import { readTool } from './read-tool.js';
import { ResultRepository, type StoredResult } from './repository.js';
import { trimming } from './trimming.js';
import { wholeReader } from './whole.js';

const SWEEP_MS = 10 * 60_000;

/** Stores results that are too large for a model's context, and gives the model a notice in their place. */
export function openLargeResults(settings: ResultSettings, { store, linkTo }: Host): Feature {
  const { inlineBytes } = settings;
  const repository = new ResultRepository(store, settings);
  // A failed sweep can be ignored, because the next sweep or save does the same work.
  const sweeper = setInterval(() => store.isInUse && repository.sweep().catch(() => {}), SWEEP_MS).unref();

  const downloadOf = (stored: StoredResult): Download => ({
    path: `/v1/results/${stored.id}`,
    fileName: `result-${stored.id}.${stored.mediaType === 'application/json' ? 'json' : 'txt'}`,
    mediaType: stored.mediaType,
    content: () => repository.read(stored),
  });
  const read = readTool(repository, inlineBytes, (stored, call) => linkTo(downloadOf(stored), call));

  const save = async (payload: Payload, call: Call, reason?: string): Promise<Outcome> => {
    const mediaType = payload.data === undefined ? 'text/plain' : 'application/json';
    try {
      const stored = await repository.save(ownerOf(call.principal), mediaType, Buffer.from(payload.text));
      const download = downloadOf(stored);
      return outcomeOf(noticeOf(payload, stored, download, await linkTo(download, call), reason), call.report);
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      throw new ToolError(
        code,
        reason
          ? `${reason}\nIts result could not be stored. ${message}`
          : `The tool has run, but its result is too large to show and could not be stored. ${message}`,
      );
    }
  };

  const trimmer = trimming({
    inlineBytes,
    deliver(outcome, call, tool) {
      const mayBeLarge = mayExceed(inlineBytes, outcome) && tool.original !== read;
      const payload = mayBeLarge && payloadOver(inlineBytes, outcome);
      return payload ? save(payload, call) : outcome;
    },
    keep: (outcome, call, reason) => save(payloadOf(outcome), call, reason),
  });

  return {
    ...trimmer,
    entries: [{ definition: read, source: OWN_SOURCE }],
    routes: [
      downloadRoute('/v1/results/:id', async ({ params: { id = '' }, principal }) =>
        downloadOf(await repository.find(id, ownerOf(principal))),
      ),
    ],
    describe(whole, ...about) {
      const listed = trimmer.describe(whole, ...about);
      return isObject(listed.outputSchema) ? { ...listed, outputSchema: admittingNotice(listed.outputSchema) } : listed;
    },
    readResult: wholeReader(repository),
    close: () => clearInterval(sweeper),
  };
}
