// Bounds what conversations take in the store. None is deleted unless the settings ask for it.
import { ToolError } from '../../core/errors.js';
import type { Database } from '../../platform/store/store.js';

/** A backlog goes over several turns, so that none holds the store for long. */
const DELETED_AT_ONCE = 1000;

export async function deleteIdle(database: Database, keepMs: number): Promise<void> {
  const idle = database
    .selectFrom('conversations')
    .select(['owner', 'conversation'])
    .where('used_at', '<', Date.now() - keepMs)
    // A turn that is running would store its messages without those before them.
    .where(({ refTuple, selectFrom, eb }) =>
      eb(
        refTuple('owner', 'conversation'),
        'not in',
        selectFrom('conversation_tickets').select(['owner', 'conversation']).$asTuple('owner', 'conversation'),
      ),
    )
    .limit(DELETED_AT_ONCE)
    .$asTuple('owner', 'conversation');
  await database
    .deleteFrom('conversations')
    .where(({ refTuple, eb }) => eb(refTuple('owner', 'conversation'), 'in', idle))
    .execute();
}

export async function requireRoom(database: Database, owner: string, maxBytes: number): Promise<void> {
  const { held } = await database
    .selectFrom('conversations')
    .select(({ fn }) => fn.sum('bytes').as('held'))
    .where('owner', '=', owner)
    .executeTakeFirstOrThrow();
  if (Number(held) < maxBytes) return;
  throw new ToolError(
    'TOO_LARGE',
    `Your conversations fill their limit of ${maxBytes} bytes. Remove some with chat.delete, or have \`chat.keep\` set or \`chat.maxBytes\` raised (CHAT_KEEP and CHAT_MAX_BYTES for the exported tool).`,
  );
}
