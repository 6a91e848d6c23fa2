// Keeps an answer that is too costly to fetch at every poll.

/**
 * Gives a function that loads anew only if the key has changed or the answer is too old.
 * @param {number} maxAgeMs
 */
export function cache(maxAgeMs) {
  /** @type {{key: string, at: number, value: any} | null} */
  let kept = null;
  /**
   * @template T
   * @param {unknown[]} parts all that the answer depends on
   * @param {() => Promise<T>} load
   * @returns {Promise<T>}
   */
  return async function cached(parts, load) {
    const key = JSON.stringify(parts);
    // The wall clock, since the other one may stand still while a laptop sleeps.
    if (!kept || kept.key !== key || Math.abs(Date.now() - kept.at) >= maxAgeMs) {
      kept = { key, at: Date.now(), value: await load() };
    }
    return kept.value;
  };
}
