// Calls /api/v1. Addresses are relative, so that a proxy may serve the dashboard under a path.

import { token } from "./storage.js";

/** How long the server may be silent, before an answer or in the middle of one. */
const PATIENCE_MS = 8000;

/** The server answered with an error. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor({ code, message, parameter, expected }) {
    super(message);
    this.code = code;
    this.parameter = parameter;
    this.expected = expected;
  }
}

/** The server did not answer, or a proxy did in its place. */
export class Unreachable extends Error {}

/** The same for a change, which may have been made all the same. */
export class LostAnswer extends Error {}

/** The caller's signal ended the request. */
export class Abandoned extends Error {}

/**
 * @param {unknown} error
 * @param {string[]} codes
 * @returns {boolean}
 */
export function isRefusal(error, ...codes) {
  return error instanceof Refusal && codes.includes(error.code);
}

/**
 * Leaves out what is empty, and repeats the name of a list.
 * @param {Query} query
 */
export function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat()
    .filter((value) => value !== null && value !== "")
    .map((value) => `${name}=${encodeURIComponent(String(value))}`));
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/**
 * @param {Response} response
 * @param {() => void} onProgress
 */
async function bodyOf(response, onProgress) {
  const chunks = [];
  const reader = response.body && response.body.getReader();
  while (reader) {
    onProgress();
    const { value } = await reader.read();
    if (!value) {
      break;
    }
    chunks.push(value);
  }
  const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** @param {Uint8Array} bytes */
function parse(bytes) {
  return bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : null;
}

/**
 * @template T
 * @param {{method?: string, path: string, query: Query, body?: string | Blob | null,
 *   signal?: AbortSignal, mayTakeLong?: boolean}} call
 * @param {(bytes: Uint8Array) => T} decode
 */
async function request({ method = "GET", path, query, body = null, signal, mayTakeLong }, decode) {
  const aborter = new AbortController();
  const abort = () => aborter.abort();
  let timer = mayTakeLong ? 0 : setTimeout(abort, PATIENCE_MS);
  if (signal && signal.aborted) {
    abort();
  } else if (signal) {
    signal.addEventListener("abort", abort);
  }
  let failure;
  try {
    const response = await fetch(`api/v1/${path}${queryString(query)}`, {
      method,
      body,
      headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {},
      signal: aborter.signal,
    });
    const bytes = await bodyOf(response, () => {
      clearTimeout(timer);
      timer = setTimeout(abort, PATIENCE_MS);
    });
    if (response.ok && !(signal && signal.aborted)) {
      return decode(bytes);
    }
    const { error } = parse(bytes);
    failure = typeof error.code === "string" ? new Refusal(error) : null;
  } catch (_) {
    failure = null;
  } finally {
    clearTimeout(timer);
    if (signal) {
      signal.removeEventListener("abort", abort);
    }
  }
  if (signal && signal.aborted) {
    throw new Abandoned();
  }
  throw failure || (method === "GET" ? new Unreachable() : new LostAnswer());
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function read(path, query, signal) {
  return request({ path, query, signal }, parse);
}

/**
 * Null if the thing is not there.
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export function find(path, query, signal) {
  return read(path, query, signal).catch(nullIfMissing);
}

/** @param {unknown} error */
export function nullIfMissing(error) {
  if (isRefusal(error, "not_found")) {
    return null;
  }
  throw error;
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export function readBytes(path, query, signal) {
  return request({ path, query, signal }, (bytes) => bytes);
}

/**
 * A read for which the server goes through its jobs. It has as long as it needs, and the server
 * stops when the signal closes the connection.
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export function scan(path, query, signal) {
  return request({ path, query, signal, mayTakeLong: true }, parse);
}

/**
 * A change has as long as it needs and takes no signal, since giving up would not undo it.
 * @param {string} method
 * @param {string} path
 * @param {Query} query
 * @param {string | Blob | null} body
 * @returns {Promise<any>}
 */
export function send(method, path, query = {}, body = null) {
  return request({ method, path, query, body, mayTakeLong: true }, parse);
}

/**
 * The ~ keeps a browser from resolving the names "." and "..".
 * @param {string} name empty for all tubes, in the routes that allow that
 */
export function tubePath(name) {
  return name ? `tubes/~${encodeURIComponent(name)}` : "tubes/*";
}

/** @param {string} name */
export function schedulePath(name) {
  return `schedules/~${encodeURIComponent(name)}`;
}

/** @param {string} name */
export function groupPath(name) {
  return `groups/~${encodeURIComponent(name)}`;
}

/** @param {Pick<AnyJob, "id" | "state">} job */
export function jobPath({ id, state }) {
  return `${state === "finished" ? "history" : "jobs"}/${id}`;
}
