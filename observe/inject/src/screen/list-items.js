// Identifies the items of lists, whose views are recycled and so have no stable host ID.

import { truncateText } from '../core/values.js';
import { getHostId } from './host-ids.js';

/**
 * @param {Fiber} fiber
 * @param {InheritedContext} context
 * @returns {InheritedContext}
 */
export function enterItem(fiber, context) {
  // React.Children prefixes a child's key with its index, or uses the index if there is no key.
  const key = fiber.key?.replace(/^\.[^$]*\$?/, '');
  const isIndexKey = !!key && /^\d+$/.test(key);
  // A key next to an unkeyed sibling only forces a remount, like React Native's key around the whole app.
  const isListItem = context.isInScroller || (isIndexKey && fiber.sibling?.key !== null);
  if (!key || !isListItem) return context;
  const listFiber = context.view.fiber;
  const parentItem = context.item || { name: String(listFiber ? getHostId(listFiber) : 0) };
  return {
    ...context,
    item: isIndexKey ? { parent: parentItem, texts: [] } : { parent: parentItem, name: truncateText(key, 60) },
  };
}

/**
 * Adds `text` to the texts that identify innermostItem. An enclosing item uses only its first text.
 * @param {ListItem | undefined} innermostItem
 * @param {string} text
 */
export function addItemText(innermostItem, text) {
  if (!/[^\s\ue000-\uf8ff\udb80-\udfff]/.test(text)) return; // the glyph of an icon font
  for (let item = innermostItem; item; item = item.parent)
    if (item.texts && item.texts.length < (item === innermostItem ? 4 : 1)) item.texts.push(truncateText(text, 60));
}

/**
 * Names the items that have numeric keys. Counts and times can change, so the numbers after an item's first text are
 * used only if two items are otherwise identical.
 * @param {ViewNode[]} views
 */
export function nameItems(views) {
  /** @type {Map<string, ListItem>} */
  const itemsByName = new Map();
  views.forEach((view) => {
    for (let item = view.item; item; item = item.parent) {
      if (!item.texts || item.name !== undefined) continue;
      const normalizedName = `${item.texts[0] || ''}|${item.texts.slice(1).join('|').replace(/\d+/g, '#')}`;
      const duplicate = itemsByName.get(normalizedName);
      itemsByName.set(normalizedName, item);
      item.name = duplicate ? item.texts.join('|') : normalizedName;
      if (duplicate) duplicate.name = duplicate.texts?.join('|');
    }
  });
}

/** @param {ListItem | undefined} item @returns {string | undefined} */
export function getItemPath(item) {
  return item && `${getItemPath(item.parent) || ''}/${item.name || ''}`;
}
