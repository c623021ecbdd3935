// Submits the forms of a gateway's /account page, as a person's browser does.
import assert from 'node:assert/strict';

export const REDIRECTED = 303;

/** Signs in with a key. Each function of the result resolves to the HTTP status, which is `REDIRECTED` on success. */
export async function signIn(url, key) {
  const headers = { origin: url };
  async function post(path, fields) {
    const options = { method: 'POST', headers, body: new URLSearchParams(fields), redirect: 'manual' };
    const response = await fetch(`${url}/account/${path}`, options);
    await response.arrayBuffer();
    return response;
  }

  const admission = await post('sign-in', { key });
  assert.equal(admission.status, REDIRECTED, 'The account page refused the key.');
  [headers.cookie] = admission.headers.getSetCookie()[0].split(';');

  // Every form names the person that it was made for. The page may have no form until a call waits.
  let person;
  async function submit(path, fields) {
    person ??= /name="for" value="([^"]+)"/.exec(await (await fetch(`${url}/account`, { headers })).text())[1];
    return (await post(path, { ...fields, for: person })).status;
  }
  return {
    saveToken: (source, token) => submit('token', { source, token }),
    disconnect: (source) => submit('disconnect', { source }),
    decide: (id, decision) => submit('decide', { id, decision }),
  };
}
