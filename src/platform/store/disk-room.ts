// SQLite writes to its write-ahead log first, and later copies the pages to the database. If the disk has space for the
// first step but not the second, the log can never be emptied, and even a deletion fails.
import { statfsSync, statSync } from 'node:fs';
import type Libsql from 'libsql';

const MIB = 1024 * 1024;
const PAGE_BYTES = 4096;
/** With this much free space, SQLite's defaults are safe. */
const AMPLE_BYTES = 1024 * MIB;
const DEFAULT_BOUNDS = 'pragma max_page_count = 4294967294; pragma wal_autocheckpoint = 1000';
/** The space reserved for the log. If little space is left, half of that space is reserved instead. */
const RESERVED_BYTES = 64 * MIB;
const SHORT_LOG_PAGES = 32;

export class DiskRoom {
  #isTight = false;

  constructor(
    private readonly connection: Libsql.Database,
    private readonly file: string,
  ) {}

  /** Call this before a write. On a nearly full disk, it caps the database's size to leave space for the log. */
  fit(): void {
    const disk = statfsSync(this.file);
    const free = disk.bavail * disk.bsize;
    const wasTight = this.#isTight;
    // Some network file systems report no sizes.
    this.#isTight = disk.blocks > 0 && free < AMPLE_BYTES;
    if (!this.#isTight) return void (wasTight && this.connection.exec(DEFAULT_BOUNDS));

    const [stored, logged] = [sizeOf(this.file), sizeOf(`${this.file}-wal`)];
    const room = free + logged - 2 * SHORT_LOG_PAGES * PAGE_BYTES;
    const maxBytes = Math.max((stored + room) / 2, stored + (room - RESERVED_BYTES) / 2, PAGE_BYTES);
    this.connection.exec(
      `pragma max_page_count = ${Math.floor(maxBytes / PAGE_BYTES)}; pragma wal_autocheckpoint = ${SHORT_LOG_PAGES}`,
    );
  }

  /** Call this after every write, even a failed write. On a nearly full disk, it truncates the log to free space. */
  release(): void {
    if (!this.#isTight || sizeOf(`${this.file}-wal`) <= SHORT_LOG_PAGES * PAGE_BYTES) return;
    try {
      this.connection.exec('pragma wal_checkpoint(truncate)');
    } catch {
      // No data is lost, and the next write tries again.
    }
  }
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
