// Requests to the daemon. Every URL is relative, so that a proxy may add a prefix.

/** The daemon, or the proxy before it, gave no answer. */
export class Unreachable extends Error {
  message = "spvd is not answering.";
}

export class LoggedOut extends Error {
  message = "Please log in again.";
}

/**
 * @param {string} url
 * @param {RequestInit} [init]
 * @returns {Promise<any>}
 */
export async function request(url, init) {
  const reply = await fetch(url, init).catch(() => null);
  const text = await reply?.text().catch(() => undefined);
  if (!reply || text === undefined || reply.status >= 502) throw new Unreachable();
  if (reply.status === 401) throw new LoggedOut();
  if (!reply.ok) throw new Error(text.trim().slice(0, 300) || `HTTP ${reply.status}`);
  return text ? JSON.parse(text) : null;
}

/** @param {{result?: any, error?: {message: string}}} reply */
function resultOf({ result, error }) {
  if (error) throw new Error(error.message);
  return result;
}

/**
 * A form's blank field stands for a parameter that is left out.
 * @param {Record<string, any>} params
 */
const given = (params) => Object.entries(params).filter(([, value]) => (value ?? "") !== "");

/**
 * @param {string} path
 * @param {Record<string, any>} params
 */
export const urlOf = (path, params) => `${path}?${new URLSearchParams(given(params))}`;

/**
 * @param {string} method
 * @param {Record<string, any>} [params]
 * @param {AbortSignal} [signal]
 */
export async function rpc(method, params = {}, signal) {
  const call = { jsonrpc: "2.0", id: 1, method, params: Object.fromEntries(given(params)) };
  const headers = { "Content-Type": "application/json" };
  return resultOf(await request("rpc", { method: "POST", headers, body: JSON.stringify(call), signal }));
}

/**
 * @param {string} path
 * @param {Record<string, any>} params
 * @param {Blob} body
 */
export async function upload(path, params, body) {
  return resultOf(await request(urlOf(path, params), { method: "POST", body }));
}
