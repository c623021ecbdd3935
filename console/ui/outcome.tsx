import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

/** Shows the result of an action. It takes the focus, because the pressed button has disappeared. */
export function Outcome({ children }: { children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.focus(), []);
  return (
    <div class="card padded" role="status" tabIndex={-1} ref={element}>
      {children}
    </div>
  );
}
