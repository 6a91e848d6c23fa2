// Builds and updates elements. Strings only ever become text nodes, so nothing that a job holds
// can turn into markup; the Content-Security-Policy forbids innerHTML besides.

/** @typedef {Node | string | false | null} Child */

/**
 * `tag` may carry classes, as in "td.number". An attribute that is false or null is left out, and
 * a function is an event handler.
 * @param {string} tag
 * @param {Record<string, string | number | boolean | null | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".").filter(Boolean);
  const element = document.createElement(name);
  if (classes.length > 0) {
    element.classList.add(...classes);
  }
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Object.assign(element, { [key]: value });
    } else if (value !== false && value !== null) {
      element.setAttribute(key, value === true ? "" : String(value));
    }
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {Child[]} children */
function nodesOf(children) {
  return children.flatMap((child) => {
    if (!child) {
      return [];
    }
    return [typeof child === "string" ? document.createTextNode(child) : child];
  });
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;
}

/**
 * Makes `parent` show `children`. Elements that are there already are kept, matched by tag and
 * data-key, so that a refresh disturbs neither focus nor scrolling nor selected text.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
  const spare = [...parent.childNodes];
  const shown = nodesOf(children).map((wanted) => {
    const index = spare.findIndex((node) => identity(node) === identity(wanted));
    return index < 0 ? wanted : patch(spare.splice(index, 1)[0], wanted);
  });
  spare.forEach((node) => node.remove());
  shown.forEach((node, index) => {
    if (parent.childNodes[index] !== node) {
      parent.insertBefore(node, parent.childNodes[index] || null);
    }
  });
}

/**
 * @param {Node} node
 * @param {Node} wanted
 */
function patch(node, wanted) {
  if (!(node instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (node.nodeValue !== wanted.nodeValue) {
      node.nodeValue = wanted.nodeValue;
    }
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === null) {
      node.removeAttribute(name);
    } else if (node.getAttribute(name) !== value) {
      node.setAttribute(name, value);
    }
  }
  node.onclick = wanted.onclick;
  if (node instanceof HTMLInputElement) {
    node.checked = wanted.hasAttribute("checked");
  }
  render(node, ...wanted.childNodes);
  return node;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
