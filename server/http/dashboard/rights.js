// What the reader's access rule allows. The server decides; this only keeps the pages from offering
// what it would refuse.

/** @type {Server | null} Nothing is offered until the server has said who the reader is. */
let known = null;

/** @param {Server | null} server */
export function learnRights(server) {
  known = server;
}

/** Null on a server without rules. */
export function currentRule() {
  return known && known.rights;
}

/** @param {string} name */
export function isPattern(name) {
  return name.endsWith("*");
}

/**
 * Whether the rule has this tube, or all the tubes that this pattern matches.
 * @param {string} name
 */
export function covers(name) {
  const rule = currentRule();
  return rule ? rule.tubes.some((each) =>
    (isPattern(each) ? name.startsWith(each.slice(0, -1)) : name === each)) : known !== null;
}

/**
 * On the rule's own tubes.
 * @param {Right} right
 */
export function may(right) {
  const rule = currentRule();
  const changes = right === "put" || right === "operate";
  return known !== null && !(changes && known.read_only) && (!rule || rule.may.includes(right));
}

/** @param {Right} right */
export function mayOnServer(right) {
  return may(right) && covers("*");
}

/** @param {string} page the first word of its address */
export function mayOpen(page) {
  switch (page) {
    case "failed":
    case "search":
    case "history":
    case "schedules":
      return may("inspect");
    case "jobs":
      return may("inspect") || may("work");
    case "workers":
      return mayOnServer("inspect");
    default:
      return true;
  }
}

/** A rule may have 256 tubes, and a sentence names only the first. */
const TUBES_NAMED = 5;

/** @param {string[]} words */
function listed(words) {
  return [words.slice(0, -1).join(", "), ...words.slice(-1)].filter(Boolean).join(" and ");
}

/** @param {Rights} rule */
export function tubesInWords({ tubes }) {
  const rest = tubes.length - TUBES_NAMED;
  return tubes.includes("*") ? "all tubes"
    : listed(rest > 0 ? [...tubes.slice(0, TUBES_NAMED), `${rest} more`] : tubes);
}

/**
 * As in "put and work on shop-*".
 * @param {Rights} rule
 */
export function rightsInWords(rule) {
  return `${rule.may.includes("operate") ? "operate" : listed(rule.may)} on ${tubesInWords(rule)}`;
}
