// Types of the screen reader. The Go side is screen.go in package inject.

/** The properties of a host's style that affect visibility and hit testing. */
interface HostStyle {
  zIndex: number;
  clipsChildren: boolean;
  scrollAxis?: 'x' | 'y';
  /** Whether the host blocks touches to the views behind it, even without a handler. */
  isSolid: boolean;
  pointerEvents?: string;
  isHidden?: boolean;
  /** The host's own opacity, without its ancestors'. */
  opacity: Opacity;
  isInline?: boolean;
}

type Opacity = 'zero' | 'unknown' | undefined;

/** The subtree of a view whose opacity is zero or unknown. */
interface OpacityGroup {
  opacity: Opacity;
  elementCount: number;
}

/** An item of a list. A numeric key can be just an index, so such an item is identified by its first texts. */
interface ListItem {
  parent?: ListItem;
  name?: string;
  /** For an item with a numeric key: its first texts, from which `name` is computed. */
  texts?: string[];
}

/** The context that a fiber inherits from its ancestors. */
interface InheritedContext {
  view: ViewNode;
  item?: ListItem;
  isInScroller?: boolean;
  isInText?: boolean;
  isInLogBox?: boolean;
  isEmptyList?: boolean;
  isInert?: boolean;
  opacityGroup?: OpacityGroup;
  /** The native Text that contains the fiber. */
  paragraph?: ViewNode;
}

/** A host that is not hidden, or the root of a window. */
interface ViewNode {
  fiber?: Fiber;
  children: ViewNode[];
  zIndex: number;
  /** The index of its window. */
  window: number;
  /** The nearest ancestor that clips its children. */
  clippingAncestor?: ViewNode;
  /** The nearest view that is an element: this view or an ancestor. */
  owner?: ViewNode;
  clipsChildren?: boolean;
  occludes?: boolean;
  opacityGroup?: OpacityGroup;
  isInline?: boolean;
  /** For a nested native Text: the outermost one. */
  paragraph?: ViewNode;
  element?: Record<string, any>;
  item?: ListItem;
  /** The view's index in paint order, and the index of its last descendant. */
  z?: number;
  lastZ?: number;
  rect?: Rect;
  /** The part of `rect` that no ancestor clips. */
  visibleRect?: Rect;
}

interface State {
  hostIds?: WeakMap<object, number>;
  lastHostId?: number;
}

/** A native tab or header button. */
interface BarItem {
  kind: 'tab' | 'back' | 'left' | 'right';
  hostID: number | undefined;
  text?: string;
  label?: string;
  testID?: string;
  isSelected?: boolean;
  isDisabled?: boolean;
}

/** A tab bar or a header that react-native-screens draws natively. */
interface NativeBar {
  kind: 'tabs' | 'header';
  items: BarItem[];
  isTranslucent?: boolean;
}
