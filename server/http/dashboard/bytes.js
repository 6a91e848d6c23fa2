// Shows a job's bytes in the form that suits them: indented JSON, text or a hex dump.

const MAX_HEX_BYTES = 16384;
/** Indentation grows with depth, so without a limit the text could grow with its square. */
const MAX_INDENT = 24;

/** @typedef {{kind: "JSON" | "Text" | "Binary", text: string, shown: number}} View */

/**
 * Changes only the space between tokens. Parsing and printing would round long numbers, and
 * reorder or drop keys.
 * @param {string} json
 */
function indented(json) {
  let depth = 0;
  const lineBreak = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    switch (token) {
      case "{":
      case "[":
        depth += 1;
        return token + lineBreak();
      case "}":
      case "]":
        depth -= 1;
        return lineBreak() + token;
      case ",":
        return token + lineBreak();
      case ":":
        return ": ";
      default:
        return token.trim();
    }
  });
}

/** @param {Uint8Array} bytes */
function hexDump(bytes) {
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const row = [...bytes.subarray(offset, offset + 16)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const ascii = String.fromCharCode(...row.map((byte) => (byte >= 32 && byte < 127 ? byte : 46)));
    lines.push(`${offset.toString(16).padStart(8, "0")}  ${hex.padEnd(47)}  ${ascii}`);
  }
  return lines.join("\n");
}

/**
 * @param {Uint8Array} bytes
 * @param {boolean} cut whether they are only the start, and so may end inside a character
 */
export function textOf(bytes, cut) {
  const isControl = (/** @type {number} */ byte) => byte < 32 && ![9, 10, 13].includes(byte);
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return bytes.some(isControl) ? null : decoder.decode(bytes, { stream: cut });
  } catch (_) {
    return null;
  }
}

/**
 * @param {Uint8Array} bytes
 * @param {boolean} cut
 * @returns {View}
 */
export function viewOf(bytes, cut) {
  const text = textOf(bytes, cut);
  if (text === null) {
    const start = bytes.subarray(0, MAX_HEX_BYTES);
    return { kind: "Binary", text: hexDump(start), shown: start.length };
  }
  return isJson(text) ? { kind: "JSON", text: indented(text), shown: bytes.length }
    : { kind: "Text", text, shown: bytes.length };
}

/** @param {string} text */
export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch (_) {
    return false;
  }
}
