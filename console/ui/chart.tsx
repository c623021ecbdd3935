import { useState } from 'preact/hooks';

interface Props {
  title: string;
  tone: string;
  headline: string;
  note: string;
  values: number[];
  describe: (index: number) => string;
  format: (value: number) => string;
}

/** A bar chart, with the oldest value first. Hovering over a bar shows its figures. */
export function Chart({ title, tone, headline, note, values, describe, format }: Props) {
  const [pointed, setPointed] = useState<number>();
  const peak = Math.max(0, ...values);
  return (
    <section class={`card chart ${tone}`} aria-label={title}>
      <h2>{title}</h2>
      <p>
        <strong>{headline}</strong> <span class="muted">{pointed === undefined ? note : describe(pointed)}</span>
      </p>
      <svg
        viewBox={`0 0 ${values.length * 10} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}, peak ${format(peak)}`}
        onPointerLeave={() => setPointed(undefined)}
      >
        <path d={[1, 34, 67].map((y) => `M0 ${y}h${values.length * 10}`).join('')} />
        {values.map((value, index) => {
          const height = value ? Math.max(3, (value / peak) * 99) : 1;
          return (
            <g key={index} onPointerEnter={() => setPointed(index)}>
              <rect class="slot" x={index * 10} width={10} height={100} />
              <rect class={value ? 'bar' : 'idle'} x={index * 10 + 1.5} y={100 - height} width={7} height={height} />
            </g>
          );
        })}
      </svg>
      <footer>
        <span>5 min ago</span>
        <span>peak {format(peak)}</span>
        <span>now</span>
      </footer>
    </section>
  );
}
