import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Loaded } from '../hooks';

export function Icon({ path }: { path: string }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export function Brand() {
  return (
    <span class="brand">
      <Icon path="M6 7h12M12 7v11M7 13v5M17 13v5" />
      Toolyard
    </span>
  );
}

export function Problem({ children }: { children?: ComponentChildren }) {
  return children ? (
    <p class="problem" role="alert">
      {children}
    </p>
  ) : null;
}

/** A placeholder for data that is loading or has failed to load. */
export function Pending({ of }: { of: Loaded<unknown> }) {
  if (of.error) return <Problem>{of.error} Trying again…</Problem>;
  return of.data ? null : (
    <p class="empty" role="status">
      Loading…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <p class="empty">
      <strong>{title}</strong>
      {children}
    </p>
  );
}

/** A scrollable area. It is focusable, so that the keyboard can scroll it. */
export function Scroll({ children }: { children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
    <div class="scroll" tabIndex={0}>
      {children}
    </div>
  );
}

export function Code({ text }: { text: string }) {
  return (
    <Scroll>
      <pre>{text}</pre>
    </Scroll>
  );
}

export function Table({ columns, children }: { columns: string[]; children: ComponentChildren }) {
  return (
    <Scroll>
      <table>
        <thead>
          <tr>
            {columns.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </Scroll>
  );
}

export function Copy({ text, label = 'Copy' }: { text: () => string | undefined; label?: string }) {
  const [outcome, setOutcome] = useState<string>();
  async function copy(): Promise<void> {
    const value = text();
    if (value === undefined) return;
    try {
      await navigator.clipboard.writeText(value);
      setOutcome('Copied');
      setTimeout(() => setOutcome(undefined), 1500);
    } catch {
      // The clipboard API is unavailable over plain HTTP, except on localhost.
      prompt('Copy this:', value);
    }
  }
  return (
    <button type="button" aria-live="polite" onClick={copy}>
      {outcome ?? label}
    </button>
  );
}

export function Switch<Option extends string>({
  options,
  value,
  onChange,
}: {
  options: Option[];
  value: Option;
  onChange: (option: Option) => void;
}) {
  return (
    <div class="switch">
      {options.map((option) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <div class="search">
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}
