/** A document that is better fetched and searched than read into a model's context. */
export interface Download {
  /** Where the gateway serves it. */
  readonly path: string;
  /** What it is saved as, under `.agents/`. */
  readonly fileName: string;
  readonly mediaType: string;
  content(): AsyncIterable<Uint8Array> | Promise<Uint8Array>;
}

/** A source's own download. Whoever may use `tool` may fetch it. */
export interface SourceDownload extends Download {
  readonly tool: string;
}

/** One caller's way to a download. */
export interface Link {
  /** An HTTP address that needs no other credential. Where nothing listens, the `file:` address of a copy. */
  readonly uri: string;
  /** A shell line that saves it to `savedAs`, relative to the working folder. Left out for a local copy. */
  readonly command?: string;
  /** Where it is once that line has run; or the local copy's absolute path. */
  readonly savedAs: string;
}
