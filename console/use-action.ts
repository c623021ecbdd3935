import { useState } from 'preact/hooks';
import { api } from './api';

/**
 * Sends one POST at a time, and keeps its response or error. Extra clicks are ignored, so a button can stay enabled and
 * keep the keyboard focus.
 */
export function useAction<Data>() {
  const [state, setState] = useState<{ isBusy?: boolean; data?: Data; problem?: string }>({});
  function post(path: string, body: unknown, onDone?: (data: Data) => void): void {
    if (state.isBusy) return;
    setState({ isBusy: true });
    api<Data>(path, { body }).then(
      (data) => {
        setState({ data });
        onDone?.(data);
      },
      (error: Error) => setState({ problem: error.message }),
    );
  }
  return { ...state, post };
}
