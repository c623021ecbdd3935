/** Markup. Anything else that is put into `html` stays text. */
export class Html {
  constructor(readonly text: string) {}
}

export type Content = Html | string | false | undefined | readonly Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: parts }, ...values.map(markupOf)));
}

function markupOf(value: Content): string {
  if (!value) return '';
  if (value instanceof Html) return value.text;
  if (typeof value !== 'string') return value.map(markupOf).join('');
  return value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
