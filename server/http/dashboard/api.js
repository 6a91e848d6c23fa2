// Calls /api/v1. Addresses are relative, so that a proxy may serve the dashboard under a path.

const PATIENCE_MS = 8000;

/** The server answered with an error. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** The server did not answer, or a proxy did in its place. */
export class Unreachable extends Error {}

/** The token lasts as long as the tab. No cookie holds it, so no other page can have it sent. */
export const token = {
  get: () => sessionStorage.getItem("haricot-token"),
  set: (/** @type {string} */ value) => sessionStorage.setItem("haricot-token", value),
};

/** @typedef {Record<string, string | number | null>} Query */

/**
 * Leaves out what is empty.
 * @param {Query} query
 */
export function queryString(query) {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== null && value !== "")
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {Query} query
 * @param {string | null} body
 * @param {(response: Response) => Promise<T>} read
 */
async function request(method, path, query, body, read) {
  const aborter = new AbortController();
  // A change may take as long as it needs: giving up on it would not undo it.
  const timer = method === "GET" ? setTimeout(() => aborter.abort(), PATIENCE_MS) : undefined;
  let failure;
  try {
    const response = await fetch(`api/v1/${path}${queryString(query)}`, {
      method,
      body,
      headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {},
      signal: aborter.signal,
    });
    clearTimeout(timer);
    if (response.ok) {
      return await read(response);
    }
    failure = new Refusal((await response.json()).error);
  } catch (_) {
    failure = new Unreachable("the server did not answer");
  }
  throw failure;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Query} query
 * @param {string | null} body
 * @returns {Promise<any>}
 */
export function call(method, path, query = {}, body = null) {
  return request(method, path, query, body, async (response) =>
    response.status === 204 ? null : response.json());
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function fetchBytes(path, query = {}) {
  return request("GET", path, query, null, (response) => response.blob());
}

/**
 * The ~ keeps a browser from resolving the names "." and "..".
 * @param {string} name
 */
export function tubePath(name) {
  return `tubes/~${encodeURIComponent(name)}`;
}

/**
 * Null if the thing is not there.
 * @param {string} path
 * @param {Query} query
 */
export async function find(path, query = {}) {
  try {
    return await call("GET", path, query);
  } catch (error) {
    if (error instanceof Refusal && error.code === "not_found") {
      return null;
    }
    throw error;
  }
}
