import { useEffect, useState } from 'preact/hooks';
import { api } from './api';

export interface Loaded<Data> {
  data?: Data;
  error?: string;
}

const RETRY_MS = 2000;

/** Loads data when `identity` changes, after a failure, and every `everyMs`. Old data stays until new data arrives. */
export function useLoad<Data>(identity: string, load: () => Promise<Data>, everyMs?: number): Loaded<Data> {
  const [state, setState] = useState<Loaded<Data>>({});
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    async function attempt(): Promise<void> {
      const next: Loaded<Data> = await load().then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (!current) return;
      setState((last) => ({ ...last, ...next }));
      if (next.error || everyMs) timer = setTimeout(attempt, everyMs ?? RETRY_MS);
    }
    void attempt();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [identity, everyMs]);
  return state;
}

export function useApi<Data>(path: string, everyMs?: number): Loaded<Data> {
  return useLoad(path, () => api<Data>(path), everyMs);
}

export function useWindowEvent<Name extends string, Heard extends Event>(
  name: Name,
  listener: (event: Heard) => void,
): void {
  useEffect(() => {
    addEventListener(name, listener as EventListener);
    return () => removeEventListener(name, listener as EventListener);
  }, [name, listener]);
}
