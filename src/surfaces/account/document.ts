// The layout shared by all account pages. They run no script and load no other file.
import { hash } from 'node:crypto';
import type { RouteResponse } from '../../platform/http/messages.js';
import { type Content, Html, html } from './html.js';

const STYLE = `
:root { color-scheme: light dark; --page: light-dark(#f8f8fa, #0c0d10); --card: light-dark(#fff, #14161a);
  --sunk: light-dark(#f2f3f6, #1d2026); --line: light-dark(#e2e4e9, #292c34); --text: light-dark(#17191f, #e9ebef);
  --muted: light-dark(#5c6270, #9aa1af); --accent: light-dark(#4f46e5, #9b9dff); --up: light-dark(#0a7350, #4cd4a0);
  --down: light-dark(#bd2639, #ff8792) }
* { box-sizing: border-box; margin: 0; min-width: 0 }
body { max-width: 760px; margin: auto; padding: 0 16px 48px; background: var(--page); color: var(--text);
  font: 15px/1.5 Inter, system-ui, sans-serif; overflow-wrap: anywhere }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
header, .row { display: flex; flex-wrap: wrap; align-items: center; gap: 10px 12px }
header { padding: 16px 0; border-bottom: 1px solid var(--line); margin-bottom: 28px }
header > a:first-child { color: inherit; font-weight: 700; text-decoration: none }
main, section, .stack { display: grid; gap: 12px }
section { margin-top: 16px }
h1 { font-size: 24px; letter-spacing: -.02em } h2 { font-size: 17px } h3 { font-size: 15px }
a { color: var(--accent) }
.grow { flex: 1 1 auto } .muted { color: var(--muted) } .up { color: var(--up) }
.card { padding: 16px; border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
.narrow { width: 100%; max-width: 420px; margin: 24px auto; padding: 24px }
[role=status] { border-color: var(--up) } [role=alert] { color: var(--down) }
pre, code { font: 13px/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
pre { padding: 12px; border-radius: 7px; background: var(--sunk); white-space: pre-wrap }
details pre { margin-top: 12px; user-select: all } summary { cursor: pointer }
label { display: grid; flex: 1 1 220px; gap: 4px; font-size: 13px; font-weight: 500 }
form.row { align-items: end }
button, input, .button { min-height: 38px; padding: 7px 14px; border: 1px solid var(--line); border-radius: 7px;
  background: var(--card); color: inherit; font: 500 15px/1.5 Inter, system-ui, sans-serif }
input { background: var(--page); border-color: var(--muted) }
button, .button { cursor: pointer; text-align: center; text-decoration: none }
button:hover { border-color: var(--accent) }
.primary { border-color: transparent; background: var(--accent); color: var(--card) }
`;

const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${hash('sha256', STYLE, 'base64')}'`,
  'img-src data:',
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

export interface Page {
  readonly title: string;
  readonly header?: Content;
  readonly main: Content;
}

export function sendPage(response: RouteResponse, { title, header, main }: Page, status = 200): void {
  response.writeHead(status, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICY,
    'x-content-type-options': 'nosniff',
    // With `no-referrer`, a browser would submit forms with `Origin: null`.
    'referrer-policy': 'same-origin',
    'cache-control': 'no-store',
  });
  response.end(
    html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${title} · Toolyard</title>
<link rel="icon" href="data:,"><style>${new Html(STYLE)}</style></head>
<body>${header && html`<header>${header}</header>`}<main>${main}</main></body></html>`.text,
  );
}

export function redirect(response: RouteResponse, location: string): void {
  response.writeHead(303, { location, 'cache-control': 'no-store' }).end();
}
