// Builds and updates elements. Strings only ever become text nodes, so nothing that a job holds
// can turn into markup; the Content-Security-Policy forbids innerHTML besides.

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

/**
 * A place to render into that takes no room of its own. Forms and charts, which are built once,
 * stand between slots and so are never touched by a refresh.
 */
export function slot() {
  return h("div.slot");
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
  const restoreFocus = parent.contains(document.activeElement) && rememberFocus();
  update(parent, nodesOf(children));
  if (restoreFocus) {
    restoreFocus();
  }
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function update(parent, children) {
  const spare = [...parent.childNodes];
  const shown = children.map((wanted) => {
    const index = spare.findIndex((node) => identity(node) === identity(wanted));
    return index < 0 ? wanted : patch(spare.splice(index, 1)[0], wanted);
  });
  spare.forEach((node) => node.remove());
  // An element that is moved loses the focus, so the others move around the one that has it.
  const focused = shown.find((node) => node.contains(document.activeElement));
  let place = parent.firstChild;
  for (const node of shown) {
    if (node === place || node === focused) {
      place = node.nextSibling;
    } else {
      parent.insertBefore(node, place);
    }
  }
}

/**
 * @param {HTMLElement} node
 * @param {string} attribute
 */
function isSetByReader(node, attribute) {
  return attribute === "open" || (attribute === "tabindex" && node === document.activeElement);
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
    if (value !== null && node.getAttribute(name) !== value) {
      node.setAttribute(name, value);
    } else if (value === null && !isSetByReader(node, name)) {
      node.removeAttribute(name);
    }
  }
  node.onclick = wanted.onclick;
  if (node instanceof HTMLInputElement) {
    node.checked = wanted.hasAttribute("checked");
  }
  update(node, [...wanted.childNodes]);
  return node;
}

/**
 * Gives a function that brings the focus back, should its element have gone by then. The focus
 * goes to the neighbouring row or to what enclosed it, so that Tab goes on from the same place.
 * It never goes to another button, where the next Enter would do something that was not meant.
 */
export function rememberFocus() {
  /** @type {Element[]} */
  const heirs = [];
  for (let node = document.activeElement; node; node = node.parentElement) {
    const neighbours = node.matches("tr") ? [node.nextElementSibling, node.previousElementSibling]
      : [];
    heirs.push(node, ...neighbours.flatMap((each) => each || []));
  }
  return () => {
    const heir = heirs.find((each) => each.isConnected && each.getClientRects().length > 0);
    if (document.activeElement === document.body && heir instanceof HTMLElement) {
      focusOn(heir);
    }
  };
}

/** @param {HTMLElement} element any, also one that Tab passes over */
export function focusOn(element) {
  if (element.tabIndex < 0 && element !== document.body) {
    element.tabIndex = -1;
  }
  element.focus({ preventScroll: true });
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
