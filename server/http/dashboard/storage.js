// What the dashboard remembers. A browser may block storage, and then it lasts until a reload.

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} name
 */
function remembered(area, name) {
  /** @type {string | null} */
  let value = null;
  let isStored = true;
  return {
    get() {
      try {
        return isStored ? window[area].getItem(name) : value;
      } catch (_) {
        return value;
      }
    },
    /** @param {string | null} text null forgets it */
    set(text) {
      value = text;
      try {
        if (text === null) {
          window[area].removeItem(name);
        } else {
          window[area].setItem(name, text);
        }
      } catch (_) {
        isStored = false;
      }
    },
  };
}

/** The token lasts as long as the tab. No cookie holds it, so no other page can have it sent. */
export const token = remembered("sessionStorage", "haricot-token");

export const chosenTheme = remembered("localStorage", "haricot-theme");
