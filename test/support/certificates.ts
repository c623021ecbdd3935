import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { makeProject } from './cli.js';
import { requireProgram } from './programs.js';

/**
 * Returns the paths of two certificate authorities, `ours` and `other`, and of the certificates that `ours` signed.
 * `name` is for localhost, `address` is for 127.0.0.1, and `oldStyle` has that address only as its common name.
 * `stranger` is for another host, and `client` is a client certificate.
 */
export function makeCertificates(context) {
  const [openssl, folder] = [requireProgram(context, 'openssl'), makeProject({})];
  const make = (file, subject, ...more) => {
    const [cert, key] = [join(folder, `${file}.crt`), join(folder, `${file}.key`)];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'.split(' ');
    execFileSync(openssl, [...request, '-subj', `/CN=${subject}`, '-keyout', key, '-out', cert, ...more], {
      stdio: 'pipe',
    });
    return { cert, key };
  };
  const ours = make('ours', 'ours');
  const signed = ['-CA', ours.cert, '-CAkey', ours.key, '-addext', 'basicConstraints=CA:FALSE'];
  const server = (file, name) => make(file, 'server', ...signed, '-addext', `subjectAltName=${name}`);
  return {
    ours: ours.cert,
    other: make('other', 'other').cert,
    name: server('name', 'DNS:localhost'),
    address: server('address', 'IP:127.0.0.1'),
    oldStyle: make('old-style', '127.0.0.1', ...signed),
    stranger: server('stranger', 'DNS:stranger.test'),
    client: make('client', 'certified', ...signed),
  };
}
