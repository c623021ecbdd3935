import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { z } from 'zod';
import { messageOf } from '../core/errors.js';

/** Matches any option about TLS. Ignoring such an option would leave a connection less secure than it looks. */
const ABOUT_TLS = /ssl|tls|cert|(key|trust)store|^(encrypt|secure|channel_binding|gssencmode)$/i;

/** Removes the TLS options from a database URL, so that the driver cannot interpret them differently. */
export function splitTlsOptions(url: string): { rest: string; options: [name: string, value: string][] } {
  const [base = '', ...query] = url.split('?');
  const all = [...new URLSearchParams(query.join('?'))];
  const others = new URLSearchParams(all.filter(([name]) => !ABOUT_TLS.test(name)));
  return { rest: others.size > 0 ? `${base}?${others}` : base, options: all.filter(([name]) => ABOUT_TLS.test(name)) };
}

/** Returns a Zod refinement that reports any error that `read` throws for a URL. */
export function checkTlsOptions(read: (url: string) => unknown): (url: string, context: z.RefinementCtx) => void {
  return (url, context) => {
    try {
      if (context.issues.length === 0) read(url);
    } catch (failure) {
      context.addIssue({ code: 'custom', message: messageOf(failure) });
    }
  };
}

/** The host name to send as SNI, which does not allow IP addresses. */
export function serverName(host: string): string | undefined {
  return isIP(host) ? undefined : host;
}

/** Also accepts an IP address given as the certificate's name. The databases' own clients do so, but Node does not. */
export function checkHostName(host: string, certificate: PeerCertificate): Error | undefined {
  const mismatch = checkServerIdentity(host, certificate);
  if (!mismatch || !isIP(host) || certificate.subjectaltname?.includes('IP Address:')) return mismatch;
  return new X509Certificate(certificate.raw).checkHost(host, { subject: 'always', wildcards: false })
    ? undefined
    : mismatch;
}
